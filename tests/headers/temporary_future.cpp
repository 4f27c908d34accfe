// Must not compile with g++ 12, which would destroy the lambda's captures twice.
#include <weft/future.hpp>
#include <weft/task.hpp>

weft::Task<> await_temporary() {
  co_await weft::async([] { return 1; });
}
