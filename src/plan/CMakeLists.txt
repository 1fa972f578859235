target_sources(ricci PRIVATE
  arena.cpp
  exact_order.cpp
  explain.cpp
  greedy_order.cpp
  intermediates.cpp
  lower.cpp
  order.cpp
  path.cpp
  planner.cpp
  pre_reduction.cpp
  problem.cpp
  program.cpp
  schedule.cpp
  sub_range.cpp
  tree.cpp
  view.cpp
)
