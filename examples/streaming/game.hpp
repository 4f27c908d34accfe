// The frame, and the loop that launches it. Each frame is simulated while the one before is drawn.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

#include "streaming/render_thread.hpp"
#include "streaming/world.hpp"

namespace streaming {

class Game {
 public:
  static constexpr std::chrono::microseconds physics_step{8'000};

  Game(std::size_t particles, std::size_t most_frames)
      : particles_(particles),
        positions_("positions", scatter(particles)),
        velocities_("velocities", std::vector<Point>(particles)),
        inputs_(most_frames),
        simulated_at_(most_frames) {
    build_frame();
  }

  /// Plays, once, until `script` ends, or the frames run out. Gives each frame's time in milliseconds: from
  /// the display's last refresh until the simulation and the render thread were both ready for the next.
  std::vector<double> play(weft::Task<> script) {
    const weft::Future<void> playing =
        weft::launch({.name = "script", .thread = &scripts}, std::move(script));
    std::vector<RenderThread::Presented> presented;
    launch_frame();
    while (!playing.is_ready() && frames_ < inputs_.size()) {
      launch_frame();
      presented.push_back(renderer.wait_for_display());
    }
    renderer.wait_for_display();
    playing.cancel();
    while (!playing.is_ready()) scripts.pump();

    // When one frame has been shown, the next is drawn and the one after it is simulated.
    std::vector<double> times;
    for (std::size_t frame = 0; frame + 2 < frames_; ++frame) {
      const Clock::time_point ready = std::max(presented[frame + 1].ready, simulated_at_[frame + 2]);
      times.push_back(std::chrono::duration<double, std::milli>(ready - presented[frame].shown).count());
    }
    return times;
  }

  /// Whether every frame so far was the one that a serial program draws.
  bool matches_serial_run() const {
    return images_ == play_serially(particles_, std::span(inputs_).first(frames_));
  }

  // For scripts, which run on the main thread between two launches.
  RenderThread renderer;
  weft::ThreadQueue scripts{"scripts", {.runs_in_waits = false}};
  weft::GameClock clock{"game time"};
  double speed = 1;
  bool blasts = false;

 private:
  const Input& input() const { return inputs_[weft::this_job::run_index()]; }

  void build_frame() {
    weft::TaskGraph physics;
    physics
        .add_parallel_for("accelerate", particles_,
                          [this](weft::Range range) {
                            const std::vector<Point>& positions = positions_.read();
                            std::vector<Point>& velocities = velocities_.write();
                            for (std::size_t i = range.begin; i < range.end; ++i)
                              accelerate(positions[i], velocities[i]);
                          })
        .reads(positions_)
        .writes(velocities_);
    physics
        .add_parallel_for("advance", particles_,
                          [this](weft::Range range) {
                            std::vector<Point>& positions = positions_.write();
                            const std::vector<Point>& velocities = velocities_.read();
                            for (std::size_t i = range.begin; i < range.end; ++i)
                              advance(positions[i], velocities[i]);
                          })
        .reads(velocities_)
        .writes(positions_);

    frame_.overlap(2);
    frame_.add("blast", [this] { std::ranges::for_each(velocities_.write(), blast); })
        .writes(velocities_)
        .when([this] { return input().blast; });
    frame_.add("physics", std::move(physics)).repeat([this] { return input().physics_steps; });
    frame_
        .add("extract",
             [this] {
               scene_.write() = positions_.read();
               simulated_at_[weft::this_job::run_index()] = Clock::now();
             })
        .reads(positions_)
        .writes(scene_);
    frame_
        .add("draw",
             [this] {
               images_.push_back(draw(scene_.read()));
               renderer.present();
             })
        .reads(scene_)
        .thread(renderer.commands());
  }

  void launch_frame() {
    const auto steps_before = clock.now() / physics_step;
    clock.advance(RenderThread::period * speed);
    scripts.pump();
    inputs_[frames_] = {static_cast<int>(clock.now() / physics_step - steps_before),
                        std::exchange(blasts, false)};
    frame_.launch();
    ++frames_;
  }

  const std::size_t particles_;
  weft::Tracked<std::vector<Point>> positions_, velocities_, scene_{"scene"};
  std::vector<Input> inputs_;
  std::vector<Clock::time_point> simulated_at_;
  std::vector<std::uint64_t> images_;
  std::size_t frames_ = 0;
  weft::TaskGraph frame_{"frame"};
};

}  // namespace streaming
