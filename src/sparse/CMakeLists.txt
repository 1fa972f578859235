target_sources(ricci PRIVATE
  checks.cpp
  conversions.cpp
  dense.cpp
  dense_product.cpp
  filter.cpp
  interleaving.cpp
  job.cpp
  kernels/columns.cpp
  kernels/matrix_rows.cpp
  kernels/vector_rows.cpp
  lists.cpp
  merge.cpp
  numeric.cpp
  ordering.cpp
  pattern.cpp
  record_sort.cpp
  row_product.cpp
  sparse_product.cpp
  sums.cpp
  symbolic.cpp
  tuples.cpp
)
add_subdirectory(calls)

# Loops that are unrolled by hand are compiled as the dense tiles are.
get_source_file_property(kernel_options ../cpu/kernels/real_tiles.cpp TARGET_DIRECTORY ricci
  COMPILE_OPTIONS)

# Highway includes a kernel's file again for each instruction set.
set_source_files_properties(kernels/columns.cpp kernels/matrix_rows.cpp kernels/vector_rows.cpp
  TARGET_DIRECTORY ricci PROPERTIES
  COMPILE_OPTIONS "${kernel_options}" SKIP_UNITY_BUILD_INCLUSION ON)
