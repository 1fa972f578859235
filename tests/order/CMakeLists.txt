ricci_add_test(order_test order_test.cpp)
