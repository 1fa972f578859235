target_sources(ricci PRIVATE
  estimate.cpp fusion.cpp label_sets.cpp result_format.cpp sparse_explain.cpp)
