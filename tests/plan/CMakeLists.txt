ricci_add_test(plan_test arena_test.cpp rival_orders_test.cpp sub_range_test.cpp)
