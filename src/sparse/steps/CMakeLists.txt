set(files
  contract.cpp
  factor.cpp
  grouping.cpp
  join.cpp
  keys.cpp
  load.cpp
  masked_product.cpp
  matrix_product.cpp
  store.cpp
  sweep.cpp
  sweep_nest.cpp
  terms.cpp
)
target_sources(ricci PRIVATE ${files} row_kernels.cpp)
set_source_files_properties(${files} TARGET_DIRECTORY ricci PROPERTIES UNITY_GROUP sparse_einsum)

# Highway includes the kernels' file again for each instruction set. Their loops are unrolled by hand.
get_source_file_property(kernel_options ../../cpu/kernels/real_tiles.cpp TARGET_DIRECTORY ricci
  COMPILE_OPTIONS)
set_source_files_properties(row_kernels.cpp TARGET_DIRECTORY ricci PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${kernel_options}")
