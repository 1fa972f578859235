target_sources(ricci PRIVATE any_tensor.cpp buffer.cpp shape.cpp verbs.cpp)
