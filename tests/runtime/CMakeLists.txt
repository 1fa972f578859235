ricci_add_test(runtime_test
  allocation_count.cpp
  cache_test.cpp
  checks_test.cpp
  limits_test.cpp
  plan_test.cpp
  progress_test.cpp
)
