file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
weft_add_tests(async plugin.cpp ${sources})

if(MSVC)
  set(no_exceptions /EHs-c- /GR-)
else()
  set(no_exceptions -fno-exceptions -fno-rtti)
endif()
set_source_files_properties(plugin.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "${no_exceptions}")
