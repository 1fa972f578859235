ricci_add_test(order_test find_path_test.cpp methods_test.cpp order_test.cpp slicing_test.cpp)
