target_sources(ricci PRIVATE
  backend.cpp
  block_copy.cpp
  block_cost.cpp
  block_product.cpp
  buffers.cpp
  caches.cpp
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
  tile_choice.cpp
  tiny.cpp
  transfer.cpp
)

# The tiles' loops are unrolled by hand. The compiler's further unrolling and unswitching would
# double their size and build time, and gain nothing.
set(tile_options $<$<CONFIG:Release>:-O2>)
if(RICCI_SANITIZE)
  # These checks would keep the sums out of registers, and make the build five times as long.
  list(APPEND tile_options -O1 -fno-sanitize-address-use-after-scope
    -fno-sanitize=pointer-overflow,object-size,null,nonnull-attribute
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
endif()
set_source_files_properties(
  kernels/complex_tiles.cpp kernels/integer_tiles.cpp kernels/real_tiles.cpp
  TARGET_DIRECTORY ricci PROPERTIES COMPILE_OPTIONS "${tile_options}")

# Highway includes a kernel's file again for each instruction set.
set_source_files_properties(kernels/copies.cpp kernels/map_loops.cpp kernels/map_vectors.cpp
  TARGET_DIRECTORY ricci PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
