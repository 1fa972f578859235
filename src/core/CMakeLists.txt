target_sources(ricci PRIVATE adaptive_team.cpp allocator.cpp block_pool.cpp free_memory.cpp
  layout.cpp overlap.cpp plugin.cpp reserve.cpp team_size.cpp threads.cpp units.cpp)
target_link_libraries(ricci PRIVATE ${CMAKE_DL_LIBS})

target_sources(ricci PRIVATE compiled_fmt.cpp)
set_source_files_properties(compiled_fmt.cpp TARGET_DIRECTORY ricci PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<BOOL:${RICCI_SANITIZE}>:-fno-sanitize=all>)
