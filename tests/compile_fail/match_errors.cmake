# Compiles SOURCE, and requires exactly the errors that its comments list, in their order:
#   // error: the sentence of the static_assert
#   // facts: the arguments of its condition

# Without quoted source lines, whatever matches was put together by the compiler.
if(ID STREQUAL "GNU")
  set(flags -fno-diagnostics-show-caret)
else()
  set(flags -fno-caret-diagnostics -ferror-limit=0)
endif()
set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only ${flags} -I${INCLUDE} ${SOURCE}
  ERROR_VARIABLE rest)

# Moves what lies between the next two errors from `rest` to `report`, which is empty if none is left.
macro(take_report)
  set(report "")
  string(FIND "${rest}" " error: " begin)
  if(begin GREATER -1)
    math(EXPR begin "${begin} + 8")
    string(SUBSTRING "${rest}" ${begin} -1 rest)
    string(FIND "${rest}" " error: " end)
    string(SUBSTRING "${rest}" 0 ${end} report)
  endif()
endmacro()

file(STRINGS ${SOURCE} expectations REGEX "// (error|facts): ")
if(NOT expectations)
  message(FATAL_ERROR "${SOURCE} lists no errors")
endif()

foreach(line IN LISTS expectations)
  string(REGEX MATCH "// (error|facts): (.*)" line "${line}")
  if(CMAKE_MATCH_1 STREQUAL "error")
    set(wanted "ricci: ${CMAKE_MATCH_2}")
    take_report()
    string(FIND "${report}" "${wanted}" found)
  else()
    string(REPLACE " " "" wanted "valid<${CMAKE_MATCH_2}>")
    string(REGEX REPLACE "ricci::fact::| " "" bare "${report}")
    string(FIND "${bare}" "${wanted}" found)
  endif()
  if(found EQUAL -1)
    message(FATAL_ERROR "Expected\n  ${wanted}\nbut the next error is\n  ${report}")
  endif()
endforeach()

take_report()
if(NOT report STREQUAL "")
  message(FATAL_ERROR "An error that is not listed:\n  ${report}")
endif()
