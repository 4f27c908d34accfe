// Sparks from a fountain, as EnTT systems. Their signatures are all that orders them.
#include <cmath>
#include <cstdio>
#include <weft/entt.hpp>

#include "options.hpp"

namespace {

struct Position {
  float x = 0;
  float y = 0;
};
struct Velocity {
  float x = 0;
  float y = 0;
};
struct Life {
  int frames_left = 0;
};
struct Step {  // A variable in the registry's context.
  float seconds = 1.0F / 60;
};

constexpr int sparks_per_frame = 500;
constexpr int frames_of_life = 30;

void fall(weft::EnttView<Velocity> view, const Step& step) {
  weft::parallel_each(view, [&](Velocity& velocity) { velocity.y -= 9.8F * step.seconds; });
}

// After `fall`, since it reads what that writes.
void fly(weft::EnttView<Position, const Velocity> view, const Step& step) {
  weft::parallel_each(view, [&](Position& position, const Velocity& velocity) {
    position.x += velocity.x * step.seconds;
    position.y += velocity.y * step.seconds;
  });
}

// Beside both of those.
void age(weft::EnttView<Life> view) {
  weft::parallel_each(view, [](Life& life) { --life.frames_left; });
}

// Alone, since it takes the registry.
void renew(entt::registry& registry) {
  for (const auto [spark, life] : registry.view<Life>().each()) {
    if (life.frames_left == 0) registry.destroy(spark);
  }
  for (int i = 0; i < sparks_per_frame; ++i) {
    const entt::entity spark = registry.create();
    registry.emplace<Position>(spark);
    registry.emplace<Velocity>(spark, std::sin(static_cast<float>(i)), 5.0F);
    registry.emplace<Life>(spark, frames_of_life);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int frames = wants_quick_run(argc, argv) ? 40 : 600;
  const weft::Scheduler scheduler;
  entt::registry registry;
  registry.ctx().emplace<Step>();

  weft::EnttSystems systems(registry);
  weft::TaskGraph frame;
  systems.add(frame, "fall", fall);
  systems.add(frame, "fly", fly);
  systems.add(frame, "age", age);
  systems.add(frame, "renew", renew);
  for (int i = 0; i < frames; ++i) frame.run();

  const std::size_t sparks = registry.view<Life>().size();
  std::printf("%zu sparks after %d frames of this graph:\n%s", sparks, frames, frame.to_dot().c_str());
  return sparks == sparks_per_frame * frames_of_life ? 0 : 1;
}
