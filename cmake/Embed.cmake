# Turns web assets into something C++ can include. Both functions run when CMake configures, so that linters
# find the result without a build, and again whenever an input changes.

# Rewrites `path` only if it would differ, so that nothing is rebuilt for nothing.
function(weft_write_if_changed path content)
  file(WRITE "${path}.new" "${content}")
  file(COPY_FILE "${path}.new" "${path}" ONLY_IF_DIFFERENT)
  file(REMOVE "${path}.new")
endfunction()

# Copies `input` to `output`, replacing each /* include NAME */ with the file of that name beside it.
function(weft_inline_includes input output)
  cmake_path(GET input PARENT_PATH folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${input}")
  file(READ "${input}" text)
  while(text MATCHES "/\\* include ([a-z_.]+) \\*/")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${CMAKE_MATCH_1}")
    file(READ "${folder}/${CMAKE_MATCH_1}" included)
    string(REPLACE "${CMAKE_MATCH_0}" "${included}" text "${text}")
  endwhile()
  weft_write_if_changed("${output}" "${text}")
endfunction()

# Writes the bytes of `input` to `output` as a list of characters. A string literal may be limited to 65,535.
function(weft_embed_as_characters input output)
  file(READ "${input}" hex HEX)
  string(REPEAT "." 64 line)
  string(REGEX REPLACE "(${line})" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," characters "${hex}")
  weft_write_if_changed("${output}" "${characters}\n")
endfunction()
