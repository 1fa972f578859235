target_sources(ricci PRIVATE
  contract.cpp
  factor.cpp
  grouping.cpp
  join.cpp
  keys.cpp
  load.cpp
  masked_product.cpp
  matrix_product.cpp
  row_kernels.cpp
  store.cpp
  sweep.cpp
  sweep_nest.cpp
  terms.cpp
)

# Highway includes the kernels' file again for each instruction set. Their loops are unrolled by hand.
set_source_files_properties(row_kernels.cpp TARGET_DIRECTORY ricci PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
