// Must not compile with g++ 12, which would destroy the lambda's captures twice.
#include <weft/schedule.hpp>
#include <weft/task.hpp>

weft::Task<> await_temporary() {
  co_await weft::schedule([] {});
}
