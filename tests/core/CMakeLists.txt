ricci_add_test(core_test adaptive_team_test.cpp allocator_test.cpp caches_test.cpp free_memory_test.cpp
  layout_test.cpp overlap_test.cpp parallel_for_test.cpp reserve_test.cpp team_size_test.cpp)
ricci_test_threads(core_test --gtest_filter=Reserve.*)
