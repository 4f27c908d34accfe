// The thread that draws. In each frame it serves its commands until the frame is drawn, spends a budget on
// uploads, and then waits for the display.
#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <thread>
#include <weft/weft.hpp>

namespace streaming {

using Clock = std::chrono::steady_clock;

class RenderThread {
 public:
  static constexpr std::chrono::microseconds period{16'667};
  static constexpr std::chrono::milliseconds upload_budget{2};

  /// When the thread was done with a frame, and when the display took it.
  struct Presented {
    Clock::time_point ready, shown;
  };

  RenderThread() { opened_.wait(); }

  weft::ThreadQueue& commands() { return *commands_; }
  weft::ThreadQueue& uploads() { return *uploads_; }

  /// For a frame's last command.
  void present() { drawn_.set(); }

  /// Runs jobs until the next frame has been shown.
  Presented wait_for_display() { return presented_.pop().value_or(Presented()); }

 private:
  static void wait_for_refresh(Clock::time_point time) {
    const weft::IdleZone idle("display");
    std::this_thread::sleep_until(time);
  }

  void run(const std::stop_token& stop) {
    weft::set_thread_name("render");
    commands_.emplace("render commands");
    uploads_.emplace("uploads", weft::ThreadQueueOptions{.runs_in_waits = false});
    opened_.set();
    const std::stop_callback on_stop(stop, [this] { drawn_.set(); });
    for (Clock::time_point shown = Clock::now(); !stop.stop_requested();) {
      commands_->serve(drawn_);
      drawn_.reset();
      uploads_->pump_for(upload_budget);
      const Clock::time_point ready = Clock::now();
      wait_for_refresh(shown + period);
      shown = Clock::now();
      presented_.push({ready, shown});
    }
    uploads_.reset();
    commands_.reset();
  }

  std::optional<weft::ThreadQueue> commands_, uploads_;
  weft::Event opened_{"render thread"}, drawn_{"drawn"};
  weft::Channel<Presented> presented_{4, "presented"};
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace streaming
