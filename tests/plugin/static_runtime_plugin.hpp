// What the plugin with a runtime of its own offers its host.
#pragma once

#include <functional>

namespace weft::test {

struct StaticRuntimePlugin {
  /// Whether the plugin's runtime takes the caller to be in a catch block.
  bool (*is_handling)();

  /// Throws `value`, calls `pause` in the catch block, rethrows, and returns what that threw.
  int (*rethrow_after)(int value, const std::function<void()>& pause);

  /// Calls `pause` in a destructor during unwinding, and returns std::uncaught_exceptions() as it was then.
  int (*uncaught_while_unwinding)(const std::function<void()>& pause);

  /// Spawns `job` in a scope, and leaves the scope by an exception.
  void (*throw_past_scope)(const std::function<void()>& job);
};

}  // namespace weft::test

extern "C" const weft::test::StaticRuntimePlugin* weft_test_static_runtime_plugin();
