target_sources(ricci PRIVATE
  exact_order.cpp
  greedy_order.cpp
  order.cpp
  path.cpp
  rotations.cpp
  tree.cpp
)
