# One program per folder. A short run of each is a test.

function(weft_add_example name)
  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE weft::weft ${ARGN})
  if(WEFT_BUILD_TESTS)
    add_test(NAME example_${name} COMMAND ${name} --quick)
    set_tests_properties(example_${name} PROPERTIES LABELS examples TIMEOUT 120)
  endif()
endfunction()

# ThreadSanitizer cannot see how a prebuilt Jolt orders its threads.
if(TARGET Jolt::Jolt AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  weft_add_example(physics Jolt::Jolt)
endif()
