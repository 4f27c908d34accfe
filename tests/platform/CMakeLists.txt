string(TOLOWER "${CMAKE_SYSTEM_NAME}" system)
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp ${system}/*_test.cpp)
weft_add_tests(platform ${sources})
target_link_libraries(platform_tests PRIVATE $<TARGET_NAME_IF_EXISTS:Boost::context>)
