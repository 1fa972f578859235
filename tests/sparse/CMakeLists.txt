ricci_add_test(sparse_test algebra_test.cpp assembly_test.cpp gpu_product_test.cpp gpu_test.cpp
  product_test.cpp simulation_test.cpp storage_test.cpp)
target_link_libraries(sparse_test PRIVATE ricci_eigen simulated_device)
