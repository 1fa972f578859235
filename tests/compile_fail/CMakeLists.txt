# The wording of an error is up to each compiler, so the cases also run under the other of GCC and
# Clang where it is installed.
set(compilers ${CMAKE_CXX_COMPILER_ID})
set(path_${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(other Clang)
  find_program(RICCI_OTHER_COMPILER NAMES clang++-19 clang++-18 clang++-17 clang++-16)
else()
  set(other GNU)
  find_program(RICCI_OTHER_COMPILER NAMES g++-14 g++-13 g++-12)
endif()
if(RICCI_OTHER_COMPILER)
  list(APPEND compilers ${other})
  set(path_${other} ${RICCI_OTHER_COMPILER})
else()
  message(STATUS "No ${other} compiler: compile errors are tested under ${compilers} alone")
endif()

foreach(id ${compilers})
  add_test(NAME CompileFail.${id} COMMAND ${CMAKE_COMMAND}
    -DCOMPILER=${path_${id}} -DID=${id} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/cases.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/match_errors.cmake)
endforeach()
