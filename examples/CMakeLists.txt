# One program per folder. A short run of each is a test.

function(weft_add_example name)
  add_executable(${name} ${name}/main.cpp)
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE weft::weft ${ARGN})
  if(WEFT_BUILD_TESTS)
    add_test(NAME example_${name} COMMAND ${name} --quick)
    set_tests_properties(example_${name} PROPERTIES LABELS examples TIMEOUT 120)
  endif()
endfunction()

# Two examples animate the same crowd.
add_library(crowd OBJECT frame/crowd.cpp)
target_include_directories(crowd PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(crowd PRIVATE weft::weft)

weft_add_example(frame crowd)
weft_add_example(handles crowd)
weft_add_example(streaming)

# ThreadSanitizer cannot see how a prebuilt Jolt orders its threads.
if(TARGET Jolt::Jolt AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  weft_add_example(physics Jolt::Jolt)
endif()

if(TARGET EnTT::EnTT)
  weft_add_example(entt EnTT::EnTT)
endif()
