target_sources(ricci PRIVATE dense_steps.cpp execution.cpp shared_sparse_plan.cpp sparse_plan.cpp)
