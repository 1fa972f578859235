target_sources(ricci PRIVATE any_tensor.cpp buffer.cpp packing.cpp shape.cpp verbs.cpp)
