target_sources(ricci PRIVATE
  backend.cpp
  block_copy.cpp
  block_cost.cpp
  block_product.cpp
  buffers.cpp
  contract.cpp
  convert.cpp
  cost.cpp
  footprint.cpp
  grid.cpp
  kernels/complex_tiles.cpp
  kernels/copies.cpp
  kernels/integer_tiles.cpp
  kernels/map_loops.cpp
  kernels/map_vectors.cpp
  kernels/real_tiles.cpp
  machine.cpp
  map/map.cpp
  map/map_nest.cpp
  map/map_plan.cpp
  map/map_worker.cpp
  map/stages.cpp
  nest.cpp
  permute.cpp
  prepare.cpp
  schedule.cpp
  search.cpp
  shuffles.cpp
  split_sum.cpp
  threads.cpp
  tile_choice.cpp
  tiny.cpp
  transfer.cpp
)

# The kernels' loops are unrolled by hand. The compiler's further unrolling and unswitching would
# double their size and build time, and gain nothing.
set_source_files_properties(
  kernels/complex_tiles.cpp kernels/integer_tiles.cpp kernels/real_tiles.cpp
  TARGET_DIRECTORY ricci PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>")
