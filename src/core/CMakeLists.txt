target_sources(ricci PRIVATE allocator.cpp block_pool.cpp layout.cpp overlap.cpp threads.cpp)
