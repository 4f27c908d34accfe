// Linked with a private copy of the C++ runtime, and loaded by dlopen.
#include "static_runtime_plugin.hpp"

#include <exception>
#include <weft/weft.hpp>

namespace weft::test {
namespace {

int rethrow_after(int value, const std::function<void()>& pause) {
  try {
    try {
      throw int{value};
    } catch (...) {
      pause();
      throw;
    }
  } catch (const int caught) {
    return caught;
  }
}

int uncaught_while_unwinding(const std::function<void()>& pause) {
  struct Pauser {
    const std::function<void()>& pause;
    int& uncaught;
    ~Pauser() {
      pause();
      uncaught = std::uncaught_exceptions();
    }
  };
  int uncaught = -1;
  try {
    const Pauser pauser{pause, uncaught};
    throw 0;
  } catch (int) {
  }
  return uncaught;
}

void throw_past_scope(const std::function<void()>& job) {
  try {
    Scope scope;
    scope.spawn(job);
    throw 0;
  } catch (int) {
  }
}

constexpr StaticRuntimePlugin entry_points{
    .is_handling = [] { return std::current_exception() != nullptr; },
    .rethrow_after = rethrow_after,
    .uncaught_while_unwinding = uncaught_while_unwinding,
    .throw_past_scope = throw_past_scope,
};

}  // namespace
}  // namespace weft::test

const weft::test::StaticRuntimePlugin* weft_test_static_runtime_plugin() { return &weft::test::entry_points; }
