target_sources(ricci PRIVATE allocator.cpp block_pool.cpp free_memory.cpp layout.cpp overlap.cpp threads.cpp)
