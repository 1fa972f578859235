set(targets file_targets.cpp fuzzer.cpp network_target.cpp pattern_target.cpp talsh_targets.cpp
  targets.cpp)
set(readers bench/cases.cpp json/document.cpp json/files.cpp network/network.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/cli/)

# The command's own units hold its `main`. The linters see these files there.
add_library(ricci_fuzzed_readers OBJECT ${readers})
set_target_properties(ricci_fuzzed_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(ricci_fuzzed_readers PRIVATE -O0)
target_include_directories(ricci_fuzzed_readers
  PUBLIC ${PROJECT_SOURCE_DIR}/cli ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_fuzzed_readers PRIVATE ricci ricci_fmt ricci_json)

ricci_add_test(test_fuzz ${targets} seeds_test.cpp)
target_link_libraries(test_fuzz PRIVATE ricci_fuzzed_readers)

if(NOT RICCI_FUZZ_COMPILER)
  return()
endif()

# Clang compiles the parsers, and what they fill, once more. These objects are linked before the
# library, whose own copies of them are then left out. Its kernels serve as they are.
set(fuzz_flags -std=c++20 -O1 -gline-tables-only -Wall -Wextra -D_GLIBCXX_ASSERTIONS
  -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
set(own_headers $<TARGET_PROPERTY:ricci_fuzzed_readers,INCLUDE_DIRECTORIES>)
set(test_headers $<TARGET_PROPERTY:GTest::gmock,INTERFACE_INCLUDE_DIRECTORIES>)
# After the system's, since /usr/include may be among them.
set(fuzz_headers "-idirafter$<JOIN:${own_headers}$<SEMICOLON>${test_headers},$<SEMICOLON>-idirafter>")

function(ricci_compile_for_fuzzer name)
  list(JOIN ARGN "\"\n#include \"" includes)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include \"@includes@\"\n" @ONLY)
  add_custom_command(OUTPUT ${name}.o DEPFILE ${name}.d COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${RICCI_FUZZ_COMPILER} ${fuzz_flags}
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/cli
      -I${PROJECT_SOURCE_DIR}/tests
      ${fuzz_headers} -MD -MF ${name}.d -c ${name}.cpp -o ${name}.o)
  set(fuzz_objects ${fuzz_objects} ${name}.o PARENT_SCOPE)
endfunction()

get_target_property(library ricci SOURCES)
list(FILTER library EXCLUDE REGEX "/compiled_fmt\\.cpp$")

# The rest of core/ keeps this build's compiler, and with it its OpenMP, so Clang needs none.
set(fuzzed_core "/src/core/(allocator|block_pool|layout)\\.cpp$")
set(sources ${library})
list(FILTER sources INCLUDE REGEX "/src/core/")
list(FILTER sources EXCLUDE REGEX ${fuzzed_core})
add_library(ricci_unfuzzed_core OBJECT EXCLUDE_FROM_ALL ${sources})
set_target_properties(ricci_unfuzzed_core PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(ricci_unfuzzed_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_unfuzzed_core PRIVATE ricci ricci_fmt OpenMP::OpenMP_CXX)
list(REMOVE_ITEM library ${sources})

foreach(folder core notation io sparse)
  set(sources ${library})
  list(FILTER sources INCLUDE REGEX "/src/${folder}/(calls/)?[^/]*\\.cpp$")
  ricci_compile_for_fuzzer(${folder} ${sources})
endforeach()
ricci_compile_for_fuzzer(readers ${readers})
list(TRANSFORM targets PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
ricci_compile_for_fuzzer(all_targets ${targets})

set(fuzz_inputs ${fuzz_objects} $<TARGET_OBJECTS:ricci_unfuzzed_core> $<TARGET_FILE:ricci>)
add_custom_command(OUTPUT ricci_fuzzer DEPENDS ${fuzz_inputs} ricci_unfuzzed_core
  COMMAND_EXPAND_LISTS VERBATIM
  COMMAND ${RICCI_FUZZ_COMPILER} ${fuzz_flags} ${fuzz_inputs} ${OpenMP_CXX_LIBRARIES}
    -o ricci_fuzzer)
add_custom_target(ricci_fuzz DEPENDS ricci_fuzzer)
