#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

Names::Names() { intern(""); }

NameId Names::intern(std::string_view text) {
  const auto [entry, is_new] = ids_.try_emplace(std::string(text), size());
  if (is_new) texts_.push_back(entry->first);
  return entry->second;
}

std::string_view to_text(Kind kind) {
  switch (kind) {
    case Kind::job: return "job";
    case Kind::graph_node: return "graph node";
    case Kind::loop_piece: return "loop piece";
    case Kind::join_arm: return "join arm";
    case Kind::zone: return "zone";
    case Kind::thread: return "thread";
  }
  return {};
}

std::string_view to_text(Ending ending) {
  switch (ending) {
    case Ending::finished: return "finished";
    case Ending::cut_off: return "cut off";
    case Ending::counter: return "counter";
    case Ending::job: return "job";
    case Ending::loop: return "loop";
    case Ending::mutex: return "mutex";
    case Ending::semaphore: return "semaphore";
    case Ending::event: return "event";
    case Ending::sleep: return "sleep";
    case Ending::channel: return "channel";
    case Ending::queue: return "queue";
    case Ending::yield: return "yield";
  }
  return {};
}

}  // namespace weft::detail::profiling
