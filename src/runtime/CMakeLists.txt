target_sources(ricci PRIVATE
  opaque.cpp
  plan.cpp
  plan_cache.cpp
  planned_layout.cpp
  run_checks.cpp
  shared_plan.cpp
  signature.cpp
)
