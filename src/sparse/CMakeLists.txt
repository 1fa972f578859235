target_sources(ricci PRIVATE
  algebra.cpp
  assembly.cpp
  builder.cpp
  call.cpp
  conversions.cpp
  dense.cpp
  dense_product.cpp
  filter.cpp
  interleaving.cpp
  job.cpp
  kernels/columns.cpp
  kernels/matrix_rows.cpp
  kernels/vector_rows.cpp
  listing.cpp
  lists.cpp
  matmul.cpp
  merge.cpp
  numeric.cpp
  ordering.cpp
  pattern.cpp
  record_sort.cpp
  row_product.cpp
  sparse_product.cpp
  sparse_tensor.cpp
  sums.cpp
  symbolic.cpp
  tuples.cpp
  wrap.cpp
)

# Highway includes a kernel's file again for each instruction set, and options of their own keep
# these files out of a unit. Their loops are unrolled by hand.
set_source_files_properties(kernels/columns.cpp kernels/matrix_rows.cpp kernels/vector_rows.cpp
  TARGET_DIRECTORY ricci PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_UNITY_BUILD_INCLUSION ON)
