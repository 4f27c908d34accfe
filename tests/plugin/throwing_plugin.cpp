// Built with exceptions, and loaded by dlopen. Its names and its exception's code go when it does.
#include "throwing_plugin.hpp"

#include <chrono>
#include <exception>
#include <string>

namespace {

struct BadContact : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "bad contact"; }
};

class Counted {
 public:
  explicit Counted(std::atomic<int>& alive) : alive_(alive) { ++alive_; }
  Counted(const Counted& other) : Counted(other.alive_) {}
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --alive_; }

 private:
  std::atomic<int>& alive_;
};

weft::Task<Counted> sleep_with(Counted local) {
  const auto for_good = weft::delay(std::chrono::hours(1));
  co_await for_good;
  co_return local;
}

}  // namespace

void weft_test_fail_on(const weft::Resource& by_job, const weft::Resource& by_node, weft::TaskGraph& graph) {
  weft::schedule({.name = "plugin job", .writes = by_job}, [] { throw BadContact(); });
  graph.add("plugin node", [] { throw BadContact(); }).writes(by_node);
  graph.launch({.name = "plugin run"});
}

void weft_test_start_in(weft::Group& group, std::atomic<int>& objects, weft::test::PluginWork& work) {
  const Counted object(objects);
  const auto copy = [object] { return object; };
  const weft::JobOptions member{.name = std::string("made by the ") + "plugin", .group = &group};
  work.thrower = weft::schedule(member, [object] { throw BadContact(); });
  work.sleeper = weft::launch(member, sleep_with(object)).handle();
  work.others = {
      weft::async(member, copy).handle(),
      weft::async(member, copy).then(member, [](const Counted& value) { return value; }).handle(),
      weft::blocking(member, copy).handle(),
      weft::schedule({.name = "plugin parent", .group = &group},
                     [object] { (void)weft::launch(sleep_with(object)); }),
      weft::schedule({.after = work.sleeper, .group = &group}, [object] {}),
  };
}
