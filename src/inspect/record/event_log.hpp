// One thread's newest events, in a ring of blocks. The thread writes without a lock, except to change blocks.
// The block in use is never taken from it, so a reader never has to wait for it to stop writing.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "platform/cpu.hpp"
#include "weft/detail/compiler.hpp"
#include "weft/detail/relaxed.hpp"

namespace weft::detail::profiling {

using Ticks = std::uint64_t;  // Of platform::ticks().
using Word = std::uint64_t;

/// In a log it is the details, which are odd, the time, the value, as much of `more` as is not zero, and a
/// copy of its name. One that differs from the event before only in its time and id is a *repeat* of two
/// words: the id, which is even, and the time.
struct LogEvent {
  /// Most are an Observer's. `value` is the id of the work or the object, and `kind` a WaitReason::Kind.
  enum class Type : std::uint8_t {
    usage,  // Since the last: `value` is the ticks, and `more` the CPU time. The name is the thread's.
    submitted,
    released,
    depends,   // `more` is the earlier work, and the name the resource's.
    declares,  // `more` is the resource, the first element, and the complement of the end.
    launched,  // `more` is the graph and the overlap.
    ended,     // `value` counts the items of the later pieces that were merged into this one.
    waits,     // `value` is the fiber, here and in the next one.
    wakes,
    suspends,
    spins,
    signals,
    releases,  // `more` is the count and the free permits.
    stole,     // `value` is the victim's slot.
    fell_asleep,
    woke_up,
    present,  // The caller starts a profiler or marks a frame. The name is its job's.
    // These may follow from another thread's events, so at equal times they come last.
    began,      // `kind` is a Unit::Kind. `more` is the group, the items and the grain.
    continues,  // `value` is the fiber.
    awaited,
    slept,  // `value` is how many nanoseconds it is late.
    polled,
    acquired,  // As `releases`.
  };

  /// Bits of `flags`. Each type has its own.
  enum Flag : std::uint8_t {
    background = 1,  // began
    idle = 2,
    from_thread_queue = 4,
    writes = 1,     // depends, declares
    is_shared = 1,  // acquired, releases
    is_try = 2,
    is_new = 4,
    is_measured = 1,  // usage
    has_blocked = 2,
    in_job = 1,  // present
  };
  static constexpr std::uint16_t no_slot = 0xFFFF;

  Ticks time = 0;
  Word value = 0;
  std::array<Word, 3> more{};
  std::uint16_t slot = no_slot;
  std::uint16_t name_size = 0;
  Type type = Type::present;
  std::uint8_t kind = 0;
  std::uint8_t flags = 0;
  bool on_plain_stack = false;  // That of a thread that is not a worker.
  bool on_guest = false;        // A thread of the pool for blocking calls.

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }

  [[nodiscard]] std::size_t more_size() const {
    return more[2] != 0 ? 3 : more[1] != 0 ? 2 : more[0] != 0 ? 1 : 0;
  }
  static std::size_t more_size_in(Word details) { return details >> 2 & 3; }

  /// The small fields, as one word. Copying them from memory would stall on the narrow stores that set them.
  [[nodiscard]] Word pack_details() const {
    return 1 | Word{on_plain_stack} << 1 | Word{more_size()} << 2 | Word{on_guest} << 4 | Word{flags} << 8 |
           Word{slot} << 16 | static_cast<Word>(type) << 32 | Word{kind} << 40 | Word{name_size} << 48;
  }
  static LogEvent unpack(Ticks time, Word value, Word details) {
    return {.time = time,
            .value = value,
            .slot = static_cast<std::uint16_t>(details >> 16),
            .name_size = static_cast<std::uint16_t>(details >> 48),
            .type = static_cast<Type>(details >> 32 & 0xFF),
            .kind = static_cast<std::uint8_t>(details >> 40),
            .flags = static_cast<std::uint8_t>(details >> 8),
            .on_plain_stack = (details >> 1 & 1) != 0,
            .on_guest = (details >> 4 & 1) != 0};
  }
};

/// The events that a reader has copied out of a log.
class LogCopy {
 public:
  [[nodiscard]] bool at_end() const { return position_ == words_.size(); }
  /// Moves past the next event. `name` is valid as long as this copy.
  LogEvent next(std::string_view& name);
  void rewind() { position_ = 0; }

 private:
  friend class EventLog;

  std::vector<Word> words_;
  std::size_t position_ = 0;
  std::size_t last_in_full_ = 0;  // The position of the last event that is not a repeat.
};

class EventLog {
 public:
  static constexpr std::size_t block_bytes = std::size_t{64} << 10;
  static constexpr std::size_t max_name_size = 1024;

  /// How many blocks each log may hold.
  static inline constinit Relaxed<std::size_t> max_blocks{1};

  /// For the owner. A longer name than `max_name_size` is cut short.
  WEFT_ALWAYS_INLINE void append(LogEvent event, const char* name = nullptr) {
    // Relaxed: only the owner writes it.
    std::size_t used = used_.load(std::memory_order_relaxed);
    if (used + words_for(event.more.size(), max_name_size) > block_words) [[unlikely]] {
      open_block();
      used = 0;
    }
    Word* const words = last_ = words_ + used;
    const std::size_t more = event.more_size();
    for (std::size_t i = 0; i < more; ++i) words[event_words + i] = event.more[i];
    if (name != nullptr)
      event.name_size = copy_name(name, reinterpret_cast<char*>(words + event_words + more));
    words[0] = event.pack_details();
    words[1] = event.time;
    words[2] = event.value;
    appended_ += 1;
    // Release: carries the event to copy_since().
    used_.store(used + words_for(more, event.name_size), std::memory_order_release);
  }

  /// For the owner: repeats the last event. False if the block is
  /// full, since each block is readable by itself.
  [[nodiscard]] WEFT_ALWAYS_INLINE bool try_repeat(const void* id, Ticks time) {
    // Relaxed and release: as in append().
    const std::size_t used = used_.load(std::memory_order_relaxed);
    if (used + repeat_words > block_words) return false;
    Word* const words = words_ + used;
    words[0] = reinterpret_cast<std::uintptr_t>(id);
    words[1] = time;
    appended_ += 1;
    used_.store(used + repeat_words, std::memory_order_release);
    return true;
  }

  /// For the owner: moves the newest event to a later time, and adds to its value.
  void extend_last(Ticks time, Word amount) {
    // Relaxed: a reader may have either version of each.
    std::atomic_ref(last_[1]).store(time, std::memory_order_relaxed);
    std::atomic_ref(last_[2]).store(last_[2] + amount, std::memory_order_relaxed);
  }
  [[nodiscard]] Ticks time_of_last() const { return last_[1]; }

  [[nodiscard]] std::uint64_t appended() const { return appended_; }

  /// Copies at least every event after `time` that is still there. If some of those are gone, `time` moves on
  /// to where the log is complete.
  LogCopy copy_since(Ticks& time);

  /// Frees the oldest blocks, down to `max_blocks`.
  void trim();

  static constexpr std::size_t repeat_words = 2;
  static constexpr std::size_t event_words = 3;
  static constexpr std::size_t words_for(std::size_t more, std::size_t name_size) {
    return event_words + more + (name_size + sizeof(Word) - 1) / sizeof(Word);
  }

 private:
  static constexpr std::size_t block_words = block_bytes / sizeof(Word);

  struct Block {
    std::array<Word, block_words> words{};
    std::size_t used = 0;  // These two are set when it is full.
    Ticks closed = 0;
  };

  // Names are short, so this beats a call to strlen and one to memcpy.
  static std::uint16_t copy_name(const char* name, char* to) {
    std::uint16_t size = 0;
    for (; size < max_name_size && name[size] != '\0'; ++size) to[size] = name[size];
    return size;
  }

  void open_block();
  std::unique_ptr<Block> drop_oldest();

  Word* words_ = nullptr;  // Of the newest block.
  Word* last_ = nullptr;
  std::atomic<std::size_t> used_{block_words};
  Relaxed<std::uint64_t> appended_;

  std::mutex mutex_;  // Guards what follows.
  std::deque<std::unique_ptr<Block>> blocks_;
  Ticks complete_after_ = 0;
};

}  // namespace weft::detail::profiling
