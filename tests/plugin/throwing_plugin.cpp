// Built with exceptions, and loaded by dlopen. Its names and its exception's code go when it does.
#include <exception>
#include <weft/weft.hpp>

namespace {

struct BadContact : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "bad contact"; }
};

}  // namespace

extern "C" void weft_test_fail_on(const weft::Resource& by_job, const weft::Resource& by_node,
                                  weft::TaskGraph& graph) {
  weft::schedule({.name = "plugin job", .writes = by_job}, [] { throw BadContact(); });
  graph.add("plugin node", [] { throw BadContact(); }).writes(by_node);
  graph.launch({.name = "plugin run"});
}
