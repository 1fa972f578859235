ricci_add_test(sparse_einsum_test calls_test.cpp case.cpp gpu_test.cpp property_test.cpp
  scale_test.cpp)
target_link_libraries(sparse_einsum_test PRIVATE allocation_count ricci_eigen simulated_device)
