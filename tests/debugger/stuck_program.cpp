// Leaves jobs in every state, and aborts. Given a number, it only parks so many; given `crash`, a job throws;
// given `graphs`, a node aborts.
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>
#include <weft/weft.hpp>

namespace stuck {

using namespace std::chrono_literals;

struct Handles {
  weft::JobHandle empty, pending, held, done, failed, failed_at_length, cancelled;
  weft::Future<int> no_future, answer;
  weft::Future<std::string> text, moved;
  weft::Future<void> nothing;
  weft::Promise<int> promise;
};

Handles* handles = nullptr;
weft::Mutex inventory("inventory");
weft::Event level_loaded("level loaded");
std::atomic<int> spinning{0};
std::atomic<int> coroutines_started{0};
std::atomic<int> sink{0};

void wait_until_parked(std::size_t count) {
  while (weft::live_stats().parked_fibers < count) std::this_thread::yield();
}

WEFT_NOINLINE void wait_for_level(int slot) {
  const volatile int doubled = 2 * slot;
  level_loaded.wait();
  sink += doubled;
}

WEFT_NOINLINE void save_game() {
  const std::lock_guard lock(inventory);
  wait_for_level(21);
}

// Optimised, this keeps `item` in a register that only the context switch saves.
WEFT_NOINLINE void pick_up(int item) {
  const std::lock_guard lock(inventory);
  sink += item;
}

WEFT_NOINLINE void spin() {
  for (++spinning; spinning != 0;) std::this_thread::yield();
}

weft::Task<int> read_header(weft::Future<int> bytes) {
  ++coroutines_started;
  co_return co_await bytes;
}
weft::Task<int> load_mesh(weft::Future<int> bytes) { co_return co_await read_header(bytes) + 1; }
weft::Task<> wait_an_hour() {
  ++coroutines_started;
  co_await weft::delay(1h);
}

weft::Task<> hold(weft::Mutex* mutex) {
  const auto guard = co_await *mutex;
  ++coroutines_started;
  co_await level_loaded;
}

WEFT_NOINLINE void parse_header(int version) {
  if (version != 0) throw std::runtime_error("bad header");
}

void finish_some() {
  handles->done = weft::schedule({.name = "tidy"}, [] {});
  handles->failed = weft::schedule({.name = "parse"}, [] { weft::this_job::fail("bad \"magic\""); });
  handles->failed_at_length = weft::schedule([] { weft::this_job::fail(std::string(40, 'x')); });
  handles->answer = weft::async({.name = "think"}, [] { return 42; });
  handles->text = weft::async([] { return std::string("hello"); });
  handles->moved = weft::async([] { return std::string("gone"); });
  handles->nothing = weft::async([] {});
  weft::Promise<void> gate;
  handles->cancelled = weft::schedule({.name = "skip", .after = gate.get_future()}, [] {});
  handles->cancelled.cancel();
  gate.set_value();
  weft::wait_all();
  sink += static_cast<int>(std::move(handles->moved).get().size());  // Now 4.
}

[[noreturn]] void get_stuck() {
  finish_some();
  std::size_t parked = 0;
  const auto park = [&](const char* name, const auto& job) {
    weft::JobHandle handle = weft::schedule({.name = name}, job);
    wait_until_parked(++parked);
    return handle;
  };

  const weft::JobHandle save = handles->pending = park("save game", save_game);
  park("pick up", [item = sink + 1000] { pick_up(item); });
  park("autosave", [save] { save.wait_for(1h); });
  park("two\nlines \x1b[31m", [] { weft::this_job::sleep_for(1h); });
  weft::jobs::Counter counter(3);
  park("count", [&] { counter.wait(1); });
  weft::Event go("go");
  park("woken", [&] { go.wait(); });

  weft::Channel<int> requests(1, "requests");
  park("loader", [&] { sink += requests.pop().value_or(0); });
  weft::Group level("level 3");
  weft::schedule({.name = std::string("spawner"), .group = &level}, [] {
    weft::schedule([] { wait_for_level(3); });  // Shown by this line.
  });
  wait_until_parked(++parked);

  weft::Mutex cache("cache");
  weft::launch_detached({.name = "holder"}, hold(&cache));
  while (coroutines_started < 1) std::this_thread::yield();
  park("evict", [&] { const std::lock_guard lock(cache); });

  weft::TaskGraph physics, frame;
  physics.add("solve", [] { wait_for_level(1); });
  frame.add("physics", physics);
  frame.overlap(2);
  frame.launch({.name = "frame"});
  wait_until_parked(++parked);

  const weft::Future<int> bytes = handles->promise.get_future();
  const weft::Future<int> mesh = weft::launch({.name = "mesh"}, load_mesh(bytes));
  weft::launch_detached({.name = "script"}, wait_an_hour());
  handles->held = weft::schedule({.name = "upload", .after = {mesh, save}}, [] {});
  weft::schedule({.name = "present", .after = weft::combine(handles->held, bytes)}, [] {});
  while (coroutines_started < 3) std::this_thread::yield();

  // These take both workers, so all that follows stays where it is.
  weft::schedule({.name = "pinned"}, [] {
    const weft::StayOnThread stay;
    wait_for_level(2);
  });
  while (weft::dump_state().find("(in StayOnThread)") == std::string::npos) std::this_thread::yield();
  std::atomic<bool> is_reading = false;
  const auto read = weft::blocking({.name = "read"}, [&] {
    is_reading = true;
    std::this_thread::sleep_for(1h);
  });
  while (!is_reading) std::this_thread::yield();
  const auto write = weft::blocking({.name = "write"}, [] {});
  weft::schedule({.name = "outer"}, [] {
    weft::Scope scope;
    scope.spawn("inner", spin);
  });
  while (spinning == 0) std::this_thread::yield();

  go.set();
  weft::ThreadQueue render("render");
  weft::schedule({.name = "draw", .thread = &render}, [] {});
  weft::schedule({.name = "later", .priority = weft::Priority::low}, [] {});
  weft::jobs::run({[](void*) {}, nullptr, "raw"});
  weft::Scope scope({.name = "crowd"});
  scope.spawn("leader", [] {});
  for (int member = 0; member < 1000; ++member) scope.spawn([] {});
  weft::TaskGraph more;
  more.add("audio", [] {});
  more.launch({.name = "next frame"});
  std::abort();
}

// The main thread helps while it waits, so its own stack is suspended.
[[noreturn]] void crash_in_a_job() {
  weft::Event never("never");
  weft::schedule({.name = "crash"}, [] { parse_header(sink + 7); });
  never.wait();
  std::exit(1);
}

// With no workers, so that each node stays where it is.
[[noreturn]] void abort_in_a_graph() {
  const weft::Resource world("world"), cells("cells");
  weft::TaskGraph frame("frame");
  frame.overlap(2);
  frame.add("input", [] {});
  frame.add("simulate", [] { wait_for_level(4); }).writes(world);
  frame.add("draw", [] {}).reads(world);
  frame.launch();
  frame.launch();
  while (weft::jobs::assist_one()) continue;

  // Nodes this slow are taken longest path first, from the second run on.
  weft::TaskGraph crowd("crowd");
  const auto work = [] { std::this_thread::sleep_for(100us); };
  const weft::Node start = crowd.add("start", work);
  const auto animate = [&] { weft::this_job::run_index() == 1 ? std::abort() : work(); };
  for (std::size_t cell = 0; cell < 20; ++cell)
    crowd.add("animate", animate).writes(cells.range(cell, cell + 1)).after(start);
  for (int view = 0; view < 20; ++view) crowd.add("cull", work).reads(cells);
  crowd.add("log", work).after(start).priority(weft::Priority::low);
  crowd.run();
  crowd.run();
  std::exit(1);
}

[[noreturn]] void park_many(unsigned count) {
  for (unsigned job = 0; job < count; ++job) {
    weft::schedule({.name = "agent"}, [job] { wait_for_level(static_cast<int>(job)); });
  }
  wait_until_parked(count);
  std::abort();
}

}  // namespace stuck

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  const weft::Scheduler scheduler({.workers = mode == "crash" || mode == "graphs" ? 0U : 2U,
                                   .blocking_threads = 1,
                                   .crash_on_exception = true});
  if (mode == "crash") stuck::crash_in_a_job();
  if (mode == "graphs") stuck::abort_in_a_graph();
  if (argc > 1) stuck::park_many(static_cast<unsigned>(std::stoul(argv[1])));
  stuck::handles = new stuck::Handles();
  stuck::get_stuck();
}
