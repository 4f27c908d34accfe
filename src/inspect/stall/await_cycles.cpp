#include "inspect/stall/await_cycles.hpp"

#include <unordered_map>
#include <utility>

#include "flow/completion/roster.hpp"
#include "flow/job/gather.hpp"

namespace weft::detail::hangs {

// Depth first. A completion stays on the stack, beneath its predecessors, for as long as it is on the path.
std::vector<Ref<Completion>> find_await_cycles() {
  enum class Visit { not_yet, on_path, done };
  std::vector<Ref<Completion>> stack = roster::suspended_coroutines(), kept, members;
  std::vector<bool> is_expanded(stack.size());
  std::unordered_map<const Completion*, Visit> visits;
  while (!stack.empty()) {
    Completion& job = *stack.back();
    Visit& visit = visits[&job];
    if (visit != Visit::not_yet || is_race(job)) {
      if (is_expanded.back()) visit = Visit::done;
      kept.push_back(std::move(stack.back()));
      stack.pop_back();
      is_expanded.pop_back();
      continue;
    }
    visit = Visit::on_path;
    is_expanded.back() = true;
    for_each_predecessor(job, [&](Completion& earlier) {
      if (earlier.kind != Completion::Kind::promise)
        (visits[&earlier] == Visit::on_path ? members : stack).push_back(Ref<Completion>::share(&earlier));
      return true;
    });
    is_expanded.resize(stack.size());
  }
  return members;
}

}  // namespace weft::detail::hangs
