ricci_add_test(ricci_sparse_tests
  algebra_test.cpp assembly_test.cpp product_test.cpp storage_test.cpp)
target_link_libraries(ricci_sparse_tests PRIVATE Eigen3::Eigen)
