// Functions that are built without exceptions, whatever the rest of the program is built with.
#pragma once

#include <weft/weft.hpp>

namespace weft::test::plugin {

Outcome wait(const JobHandle& job);
Outcome wait(const Future<int>& future);
Outcome run(TaskGraph& graph);
Future<int> fail(const char* why);
Future<int> await(const Future<int>& future);

}  // namespace weft::test::plugin
