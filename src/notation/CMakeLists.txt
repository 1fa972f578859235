target_sources(ricci PRIVATE binding.cpp excerpt.cpp message.cpp)
