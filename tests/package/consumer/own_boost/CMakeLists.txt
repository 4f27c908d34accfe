# Boost::context as Boost's own CMake files define it: an alias of a library that this project builds.
find_library(system_context libboost_context.a REQUIRED)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(boost_context STATIC empty.cpp)
target_link_libraries(boost_context PUBLIC "${system_context}")
add_library(Boost::context ALIAS boost_context)
