ricci_add_test(core_test allocator_test.cpp layout_test.cpp overlap_test.cpp)
