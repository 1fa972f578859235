# What the tests that are CMake scripts share. A command that fails ends the script.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(output_of variable)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${output}" PARENT_SCOPE)
endfunction()

# The list of flags that pkg-config gives for a package whose libraries are in `folder`.
function(flags_of_package variable folder package)
  set(ENV{PKG_CONFIG_PATH} ${folder}/pkgconfig)
  output_of(text pkg-config --cflags --libs "${package}")
  separate_arguments(words UNIX_COMMAND "${text}")
  set(${variable} ${words} PARENT_SCOPE)
endfunction()

# Sets `blocks` to the numbers of a Markdown page's blocks of code in `language`, from 1, and
# `block_N` to the text of each. A list could not hold the texts, which have semicolons.
function(read_code_blocks page language)
  file(READ ${page} rest)
  set(fence "```${language}\n")
  string(LENGTH "${fence}" fence_length)
  set(number 0)
  set(numbers "")
  string(FIND "${rest}" "${fence}" begin)
  while(begin GREATER -1)
    math(EXPR begin "${begin} + ${fence_length}")
    math(EXPR number "${number} + 1")
    string(SUBSTRING "${rest}" ${begin} -1 rest)
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} text)
    set(block_${number} "${text}" PARENT_SCOPE)
    list(APPEND numbers ${number})
    string(FIND "${rest}" "${fence}" begin)
  endwhile()
  set(blocks "${numbers}" PARENT_SCOPE)
endfunction()
