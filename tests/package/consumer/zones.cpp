// A job that parks once, under a name that is gone soon after, and a zone whose name Tracy would refuse.
#include <chrono>
#include <string>
#include <weft/weft.hpp>

int main() {
  weft::Scheduler scheduler({.workers = 0});  // On one thread, so that the zones come in order.
  const std::string name = std::string("parked") + " job";
  weft::schedule({.name = name.c_str()}, [] {
    weft::this_job::sleep_for(std::chrono::milliseconds(20));
  }).wait();
  weft::wait_all();
  const std::string long_name(100'000, 'x');
  {
    const weft::Zone zone(long_name.c_str());
  }
  const weft::Zone last("last zone");
}
