// weft and Asio at the two ends of a socket pair, each awaiting the other.
#include <array>
#include <coroutine>
#include <cstddef>
#include <memory>
#include <string>
#include <thread>
#include <utility>

// After <utility>, which some versions forget.
#include <asio/awaitable.hpp>
#include <asio/bind_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/local/connect_pair.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/read.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>
#include <weft/asio.hpp>

#include "support/handles.hpp"

#if defined(ASIO_HAS_CO_AWAIT)

namespace weft::test::asio_test {

using Socket = asio::local::stream_protocol::socket;

WEFT_SUITE(Asio);

struct Sockets {
  Sockets() { asio::local::connect_pair(client, server); }
  ~Sockets() {
    busy.reset();
    thread.join();
  }

  asio::io_context context;
  Socket client{context}, server{context};
  asio::executor_work_guard<asio::io_context::executor_type> busy = asio::make_work_guard(context);
  std::thread thread{[this] { context.run(); }};
};

/// A standard awaitable, which Asio's thread resumes.
struct ReadByte : std::suspend_always {
  explicit ReadByte(Socket& from) : socket(from) {}

  void await_suspend(std::coroutine_handle<> frame) {
    asio::async_read(socket, asio::buffer(&byte, 1),
                     [frame](asio::error_code, std::size_t) { frame.resume(); });
  }
  char await_resume() const { return byte; }

  Socket& socket;
  char byte = 0;
};

asio::awaitable<void> answer(Socket* socket, int requests) {
  const std::thread::id own = os_thread();
  for (char byte = 0; requests-- > 0;) {
    co_await asio::async_read(*socket, asio::buffer(&byte, 1), asio::use_awaitable);
    const Future<char> next = async([byte] { return static_cast<char>(byte + 1); });
    const Outcome outcome = co_await async_wait(next, asio::use_awaitable);
    EXPECT_EQ(outcome, Outcome::done);
    EXPECT_EQ(os_thread(), own);
    co_await asio::async_write(*socket, asio::buffer(&next.get(), 1), asio::use_awaitable);
  }
}

Task<std::string> ask(Socket* socket, int requests) {
  const std::thread::id own = os_thread();
  std::string answers = "a";
  while (requests-- > 0) {
    asio::write(*socket, asio::buffer(&answers.back(), 1));
    const char byte = co_await ReadByte(*socket);
    answers += byte;
    EXPECT_EQ(os_thread(), own);
  }
  co_return answers;
}

TEST_P(Asio, ATaskAwaitsASocketWhoseOtherEndAwaitsFutures) {
  ThreadQueue queue("main");
  Sockets sockets;
  asio::co_spawn(sockets.context, answer(&sockets.server, 25), asio::detached);
  EXPECT_EQ(launch({.thread = &queue}, ask(&sockets.client, 25)).get(), "abcdefghijklmnopqrstuvwxyz");
}

TEST_P(Asio, AWaitKeepsItsContextRunningAndGivesTheOutcome) {
  asio::io_context context;
  Gate gate;
  std::array outcomes{Outcome::pending, Outcome::pending};
  async_wait(gate.handle(), asio::bind_executor(context, [&](Outcome outcome) { outcomes[0] = outcome; }));
  async_wait(JobHandle(), asio::bind_executor(context, [&](Outcome outcome) { outcomes[1] = outcome; }));
  std::thread thread([&] { context.run(); });
  gate.fail("bad file");
  wait_all();
  thread.join();
  EXPECT_EQ(outcomes, (std::array{Outcome::failed, Outcome::done}));
}

Future<char> read_byte(Socket& socket) {
  struct Request {
    Promise<char> promise;
    char byte = 0;
  };
  const auto request = std::make_shared<Request>();
  Future<char> future = request->promise.get_future();
  asio::async_read(socket, asio::buffer(&request->byte, 1), [request](asio::error_code error, std::size_t) {
    if (!error) request->promise.set_value(request->byte);
  });
  request->promise.on_cancel(
      [&socket] { asio::post(socket.get_executor(), [&socket] { socket.cancel(); }); });
  return future;
}

TEST_P(Asio, ATimeOutWithdrawsARead) {
  Sockets sockets;
  const Future<char> unanswered = read_byte(sockets.client);
  EXPECT_EQ(with_timeout(unanswered, moment).get(), std::nullopt);
  EXPECT_EQ(unanswered.wait(), Outcome::cancelled);
}

}  // namespace weft::test::asio_test

#endif
