ricci_add_test(core_test allocator_test.cpp free_memory_test.cpp layout_test.cpp overlap_test.cpp)
