#include <algorithm>
#include <mutex>
#include <utility>

#include "world.hpp"

namespace weft::test {
namespace {

WEFT_SUITE(EnttEach);

// Compares the entities, and the addresses of their components, with those that EnTT's own loop gives.
void expect_same_visits(const auto& view, bool has_any = true) {
  using Visit = std::pair<entt::entity, std::vector<const void*>>;
  std::mutex mutex;
  std::vector<Visit> visits;
  const auto note = [&](entt::entity entity, const auto&... components) {
    const std::lock_guard lock(mutex);
    visits.push_back({entity, {&components...}});
  };
  view.each(note);
  std::vector<Visit> expected = std::exchange(visits, {});
  parallel_each(view, note);
  std::ranges::sort(expected, {}, &Visit::first);
  std::ranges::sort(visits, {}, &Visit::first);
  EXPECT_EQ(visits, expected);
  EXPECT_EQ(!visits.empty(), has_any);
}

TEST_P(EnttEach, VisitsWhatAViewDoes) {
  entt::registry registry = populated(3000);
  expect_same_visits(registry.view<Position>());
  expect_same_visits(registry.view<Health>());
  expect_same_visits(registry.view<Frozen>());
  expect_same_visits(registry.view<entt::entity>());
  expect_same_visits(registry.view<entt::entity>(entt::exclude<Position>));
  expect_same_visits(registry.view<Position, Frozen, const Velocity>());
  expect_same_visits(registry.view<Position, const Health>(entt::exclude<Frozen, Velocity>));
}

TEST_P(EnttEach, VisitsWhatAGroupDoes) {
  entt::registry registry = populated(3000);
  expect_same_visits(registry.group<Position, const Velocity>(entt::get<Health>, entt::exclude<Frozen>));
  expect_same_visits(registry.group<>(entt::get<Position, Frozen>));
}

TEST_P(EnttEach, MissingStorageCountsAsEmpty) {
  const entt::registry registry = populated(100);
  expect_same_visits(registry.view<double>(), false);
  expect_same_visits(registry.view<Position, double>(), false);
  expect_same_visits(registry.view<Position>(entt::exclude<double>));
}

TEST_P(EnttEach, TheBodyNeedNotTakeTheEntity) {
  entt::registry parallel = populated(3000);
  entt::registry serial = populated(3000);
  const auto move = [](Position& position, const Velocity& velocity) { position.value += velocity.value; };
  parallel_each(parallel.view<Position, const Velocity>(), {.grain = 16}, move);
  serial.view<Position, const Velocity>().each(move);
  EXPECT_EQ(contents(parallel), contents(serial));
}

}  // namespace
}  // namespace weft::test
