# Runs `command`, a list, which must end with status 1 and an error that matches `reason`. CTest's
# own properties check the status or the text, but not both.

execute_process(COMMAND ${command} RESULT_VARIABLE status ERROR_VARIABLE error)
if(NOT reason OR NOT status STREQUAL "1" OR NOT error MATCHES "${reason}")
  message(FATAL_ERROR "Expected status 1 and '${reason}', but got '${status}' and:\n${error}")
endif()
