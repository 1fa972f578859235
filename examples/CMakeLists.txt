# Builds ricci_<name> from the source <name>.* and the libraries that follow, and runs it as `test`.
function(ricci_add_example source test)
  cmake_path(GET source STEM name)
  add_executable(ricci_${name} ${source})
  target_link_libraries(ricci_${name} PRIVATE ${ARGN})
  if(RICCI_BUILD_TESTS)
    add_test(NAME ${test} COMMAND ricci_${name})
    set_tests_properties(${test} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()
endfunction()

ricci_add_example(demo.cpp Demo ricci::ricci)
ricci_add_example(vision_transformer.cpp VisionTransformer ricci::ricci)

add_subdirectory(networks)
add_subdirectory(sparse)
if(RICCI_HAS_FORTRAN)
  add_subdirectory(fortran)
endif()
