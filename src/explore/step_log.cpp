#include "explore/step_log.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/report.hpp"

namespace weft::detail {
namespace {

void copy_name(const char* name, std::span<char> copy) {
  const std::string_view text = name != nullptr ? name : "";
  copy[text.copy(copy.data(), copy.size() - 1)] = '\0';
}

std::string quoted_if_any(const char* name) { return *name != '\0' ? join_text({" \"", name, "\""}) : ""; }

}  // namespace

void StepLog::add_beginning(unsigned thread, const Fiber& fiber, const Unit& unit) {
  KnownJob& job = jobs_[fiber.current->job];
  Intent intent{"starts"};
  if (unit.kind == Unit::Kind::loop_piece) {
    intent = {"runs a piece of a loop", unit.name};
  } else if (unit.kind == Unit::Kind::join_arm) {
    intent = {"runs an arm of a join"};
  } else if (unit.kind == Unit::Kind::zone) {
    intent = {"enters zone", unit.name};
  } else if (fiber.current->job == nullptr || job.open_units != 0) {  // Only this enters no job of its own.
    intent = {"begins a graph's run", unit.name};
  } else {
    job = {.number = ++jobs_begun_};
  }
  ++job.open_units;
  append(thread, fiber, intent);
}

void StepLog::add_end(unsigned thread, const Fiber& fiber) {
  KnownJob& job = jobs_[fiber.current->job];
  if (job.number != 0 && --job.open_units == 0) append(thread, fiber, {"returns"});
}

void StepLog::add(unsigned thread, const Fiber& fiber, Intent intent) { append(thread, fiber, intent); }

void StepLog::add_wait(unsigned thread, const Fiber& fiber, const WaitReason& reason) {
  append(thread, fiber, {"waits for", reason.name}).wait = reason.kind;
}

StepLog::Entry& StepLog::append(unsigned thread, const Fiber& fiber, Intent intent) {
  Entry& entry = entries_[count_++ % capacity];
  const Job* const job = fiber.current->job;
  entry.thread = thread;
  entry.job_number = jobs_[job].number;
  copy_name(job != nullptr ? job->name() : nullptr, entry.job);
  entry.action = intent.action;
  entry.wait.reset();
  copy_name(intent.object, entry.object);
  return entry;
}

std::string StepLog::line_for(const Entry& entry) {
  constexpr std::size_t thread_column = 10;
  std::string thread = entry.thread == 0 ? "main" : "worker " + std::to_string(entry.thread - 1);
  thread.resize(std::max(thread.size() + 1, thread_column), ' ');
  const std::string actor = entry.job_number == 0
                                ? "the test"
                                : "job " + std::to_string(entry.job_number) + quoted_if_any(entry.job.data());
  const std::string object =
      entry.wait ? join_text({" ", describe(WaitReason{*entry.wait, nullptr, entry.object.data()})})
                 : quoted_if_any(entry.object.data());
  return join_text({"  ", thread, actor, " ", entry.action, object, "\n"});
}

std::string StepLog::text() const {
  std::string lines;
  for (std::size_t step = count_ - std::min(count_, capacity); step < count_; ++step) {
    lines += line_for(entries_[step % capacity]);
  }
  return lines;
}

}  // namespace weft::detail
