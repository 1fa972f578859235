target_sources(ricci PRIVATE
  arena.cpp
  explain.cpp
  fill.cpp
  intermediates.cpp
  lower.cpp
  order/slicing.cpp
  order/slicing_model.cpp
  passes.cpp
  planner.cpp
  pre_reduction.cpp
  problem.cpp
  program.cpp
  schedule.cpp
  sub_range.cpp
  view.cpp
)
