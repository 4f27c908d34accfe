#include "inspect/record/event_log.hpp"

#include <algorithm>
#include <utility>

#include "platform/cpu.hpp"

namespace weft::detail::profiling {

LogEvent LogCopy::next(std::string_view& name) {
  const Word* const words = words_.data() + position_;
  const bool is_repeat = words[0] % 2 == 0;
  if (!is_repeat) last_in_full_ = position_;
  const Word* const model = words_.data() + last_in_full_;
  LogEvent event = LogEvent::unpack(words[1], words[is_repeat ? 0 : 2], model[0]);
  const std::size_t more = LogEvent::more_size_in(model[0]);
  std::copy_n(model + EventLog::event_words, more, event.more.begin());
  name = {reinterpret_cast<const char*>(model + EventLog::event_words + more), event.name_size};
  position_ += is_repeat ? EventLog::repeat_words : EventLog::words_for(more, event.name_size);
  return event;
}

WEFT_NOINLINE void EventLog::open_block() {
  const std::lock_guard lock(mutex_);
  if (!blocks_.empty()) {
    blocks_.back()->used = used_;
    blocks_.back()->closed = platform::ticks();
  }
  blocks_.push_back(blocks_.size() >= max_blocks ? drop_oldest() : std::make_unique<Block>());
  words_ = blocks_.back()->words.data();
  used_ = 0;
}

std::unique_ptr<EventLog::Block> EventLog::drop_oldest() {
  std::unique_ptr<Block> block = std::move(blocks_.front());
  blocks_.pop_front();
  complete_after_ = block->closed;
  return block;
}

void EventLog::trim() {
  const std::lock_guard lock(mutex_);
  while (blocks_.size() > max_blocks) drop_oldest();
}

LogCopy EventLog::copy_since(Ticks& time) {
  const std::lock_guard lock(mutex_);
  time = std::max(time, complete_after_);
  LogCopy copy;
  const auto is_wanted = [&](const std::unique_ptr<Block>& block) { return block->closed >= time; };
  copy.words_.reserve((static_cast<std::size_t>(std::ranges::count_if(blocks_, is_wanted)) + 1) *
                      block_words);
  for (const std::unique_ptr<Block>& block : blocks_) {
    if (block == blocks_.back()) {
      // Acquire: pairs with append(). Relaxed: see extend_last().
      const std::size_t used = used_.load(std::memory_order_acquire);
      for (std::size_t i = 0; i < used; ++i) {
        copy.words_.push_back(std::atomic_ref(block->words[i]).load(std::memory_order_relaxed));
      }
    } else if (is_wanted(block)) {
      copy.words_.insert(copy.words_.end(), block->words.data(), block->words.data() + block->used);
    }
  }
  return copy;
}

}  // namespace weft::detail::profiling
