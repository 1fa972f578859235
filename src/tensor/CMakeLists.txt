target_sources(ricci PRIVATE
  any_tensor.cpp assignment.cpp buffer.cpp cuts.cpp dlpack.cpp erased_call.cpp mixed_tensor.cpp
  packing.cpp print.cpp recipe.cpp shape.cpp verbs.cpp)
