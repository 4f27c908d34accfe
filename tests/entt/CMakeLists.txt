if(NOT TARGET EnTT::EnTT)
  return()
endif()

weft_add_tests(entt each_test.cpp systems_test.cpp)
target_link_libraries(entt_tests PRIVATE EnTT::EnTT)
