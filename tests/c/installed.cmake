# One check of the installation in `prefix`:
#
#   build    builds the test programs, in a project that knows no C++
#   manual   compiles and runs each C block of docs/c.md, with the flags of pkg-config
#   exports  compares what each library exports with what its header declares

include(${CMAKE_CURRENT_LIST_DIR}/../support/script.cmake)

function(check_build)
  file(REMOVE_RECURSE installed)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/installed -B installed -G ${generator}
    -DCMAKE_C_COMPILER=${compiler} -DCMAKE_PREFIX_PATH=${prefix})
  run(${CMAKE_COMMAND} --build installed)
endfunction()

function(run_example name code package)
  flags_of_package(flags ${prefix}/${libdir} "${package} = ${version}")
  file(WRITE ${name}.c "${code}")
  run(${compiler} -std=c99 -Wall -Wextra -Wpedantic -Werror ${name}.c ${flags} -lm
    -Wl,-rpath,${prefix}/${libdir} -o ${name})
  run(./${name})
endfunction()

# A block that starts with `#include` is a program. The others follow each other in one `main`.
function(check_manual)
  read_code_blocks(${CMAKE_CURRENT_LIST_DIR}/../../docs/c.md c)
  set(statements "")
  set(programs 0)
  foreach(number IN LISTS blocks)
    set(block "${block_${number}}")
    if(NOT block MATCHES "^#include")
      string(APPEND statements "${block}")
    else()
      math(EXPR programs "${programs} + 1")
      set(package ricci-c)
      if(block MATCHES "<tapp.h>")
        set(package ricci-tapp)
      endif()
      run_example(manual_${programs} "${block}" ${package})
    endif()
  endforeach()
  if(programs EQUAL 0 OR statements STREQUAL "")
    message(FATAL_ERROR "No examples were found in docs/c.md")
  endif()
  run_example(manual "#include <assert.h>\n#include <math.h>\n#include <ricci/ricci.h>
#include <stdlib.h>\n#include <string.h>\n#define CHECK(call) assert((call) == RICCI_OK)
int main(void) {\n${statements}}\n" ricci-c)
endfunction()

function(compare_exports library header start)
  file(READ ${prefix}/include/${header} text)
  string(REGEX MATCHALL "${start}[a-z_]+\\(" declared "${text}")
  list(TRANSFORM declared REPLACE "\\(" "")
  list(SORT declared)
  output_of(exported ${nm} --dynamic --defined-only --format=posix ${prefix}/${libdir}/${library})
  string(REGEX REPLACE "[@ ][^\n]*" "" exported "${exported}")
  string(REPLACE "\n" ";" exported "${exported}")
  list(FILTER exported EXCLUDE REGEX "^RICCI_[0-9]+$")
  list(SORT exported)
  if(NOT declared OR NOT exported STREQUAL declared)
    message(FATAL_ERROR "${header} declares ${declared}\nbut ${library} exports ${exported}")
  endif()
endfunction()

function(check_exports)
  compare_exports(libricci_c.so ricci/ricci.h ricci_)
  compare_exports(libricci_tapp.so ricci/tapp/tapp.h TAPP_)
endfunction()

cmake_language(CALL check_${check})
