target_sources(ricci PRIVATE
  adapted.cpp
  assemble.cpp
  constants.cpp
  opaque.cpp
  pad.cpp
  pieces.cpp
  plan.cpp
  plan_cache.cpp
  planned_layout.cpp
  run_checks.cpp
  shared_plan.cpp
  signature.cpp
  slice.cpp
  stacked.cpp
)
