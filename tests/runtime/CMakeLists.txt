ricci_add_test(runtime_test
  cache_test.cpp
  checks_test.cpp
  constants_test.cpp
  growth_test.cpp
  limits_test.cpp
  plan_test.cpp
  progress_test.cpp
  slices_test.cpp)
target_link_libraries(runtime_test PRIVATE allocation_count)
