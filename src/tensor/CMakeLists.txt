target_sources(ricci PRIVATE
  any_tensor.cpp buffer.cpp dlpack.cpp erased_call.cpp packing.cpp print.cpp shape.cpp verbs.cpp)
