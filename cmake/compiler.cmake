# Settings for every target of Ricci's own. They reach neither dependencies nor a parent project.

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16))
  message(FATAL_ERROR "Ricci needs GCC 12, Clang 16 or later, but ${CMAKE_CXX_COMPILER} is "
    "version ${CMAKE_CXX_COMPILER_VERSION}. Name another compiler in CXX.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

# Most of a small file's time, in the compiler and in clang-tidy, goes to the headers that it shares
# with its neighbours.
set(CMAKE_UNITY_BUILD ${RICCI_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>" $<$<COMPILE_LANGUAGE:C>:-Wpedantic>)
# There GCC notes each std::pair of doubles that its releases before 10 passed in another way.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
endif()
if(RICCI_WARNINGS_AS_ERRORS)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>
    $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()

set(RICCI_SANITIZERS "")
if(RICCI_SANITIZE)
  set(RICCI_SANITIZERS -fsanitize=address,undefined)
  add_compile_options(${RICCI_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
