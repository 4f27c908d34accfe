#include <memory>
#include <string>

#include "world.hpp"

namespace weft::test {
namespace {

WEFT_SUITE(EnttSystem);

struct Wind {
  std::uint32_t value = 1;
};
struct Checksum {
  std::uint32_t value = 0;
};

using Moving = entt::view<entt::get_t<Position, const Velocity>, entt::exclude_t<Frozen>>;
using Steered = entt::group<entt::owned_t<Velocity>, entt::get_t<const Position>>;

void blow(Wind& wind) { wind.value = wind.value * 5 + 1; }

void move(Moving view, const Wind& wind) {
  parallel_each(view, [&](Position& at, const Velocity& speed) { at.value += speed.value ^ wind.value; });
}

void steer(Steered group) {
  parallel_each(group, [](Velocity& speed, const Position& at) { speed.value = speed.value * 3 + at.value; });
}

void starve(const EnttView<Health>& view) {
  parallel_each(view, [](Health& health) { --health.value; });
}

void audit(const entt::registry& registry, Checksum& sum) {
  for (const std::uint32_t value : contents(registry)) sum.value = sum.value * 31 + value;
}

void replace_the_dead(entt::registry& registry) {
  std::vector<entt::entity> dead;
  for (const auto [entity, health] : registry.view<Health>().each()) {
    if (health.value % 8 == 0) dead.push_back(entity);
  }
  registry.destroy(dead.begin(), dead.end());
  for (std::uint32_t i = 0; i < 40; ++i) spawn(registry, registry.ctx().get<Wind>().value + i);
}

void for_each_system(const auto& visit) {
  visit(move);
  visit(starve);
  visit(blow);
  visit(audit);
  visit(steer);
  visit(replace_the_dead);
  visit(starve);
  visit(move);
}

entt::registry game() {
  entt::registry registry = populated(1000);
  registry.ctx().emplace<Wind>();
  registry.ctx().emplace<Checksum>();
  return registry;
}

constexpr int frames = 10;

void expect_the_serial_result(const entt::registry& parallel) {
  entt::registry registry = game();
  Wind& wind = registry.ctx().get<Wind>();
  for (int frame = 0; frame < frames; ++frame) {
    move(entt::as_view(registry), wind);
    starve(entt::as_view(registry));
    blow(wind);
    audit(registry, registry.ctx().get<Checksum>());
    steer(entt::as_group(registry));
    replace_the_dead(registry);
    starve(entt::as_view(registry));
    move(entt::as_view(registry), wind);
  }
  EXPECT_EQ(contents(parallel), contents(registry));
  EXPECT_EQ(parallel.ctx().get<Checksum>().value, registry.ctx().get<Checksum>().value);
}

TEST_P(EnttSystem, AGraphGivesTheSerialResult) {
  entt::registry registry = game();
  EnttSystems systems(registry);
  TaskGraph frame;
  for_each_system([&](auto system) { systems.add(frame, "system", system); });
  for (int i = 0; i < frames; ++i) EXPECT_EQ(frame.run(), Outcome::done);
  expect_the_serial_result(registry);
}

TEST_P(EnttSystem, OverlappingFramesGiveTheSerialResult) {
  entt::registry registry = game();
  EnttSystems systems(registry);
  TaskGraph frame;
  for_each_system([&](auto system) { systems.add(frame, "system", system); });
  frame.overlap(2);
  for (int i = 0; i < frames; ++i) frame.launch();
  wait_all();
  expect_the_serial_result(registry);
}

TEST_P(EnttSystem, JobsGiveTheSerialResult) {
  entt::registry registry = game();
  {
    EnttSystems systems(registry);  // Its destructor waits.
    for (int i = 0; i < frames; ++i) for_each_system([&](auto system) { systems.schedule(system); });
  }
  expect_the_serial_result(registry);
}

// Empty if the two may run at once.
template <class... First, class... Second>
std::string conflict(void (*first)(First...), void (*second)(Second...)) {
  entt::registry registry;
  EnttSystems systems(registry);
  TaskGraph graph(Edges::manual);
  systems.add(graph, "first", first);
  systems.add(graph, "second", second);
  const std::vector<Problem> problems = graph.check();
  return problems.empty() ? "" : problems.front().resource;
}

template <class... Parameters>
void takes(Parameters...) {}

TEST(EnttSignature, OrdersJustTheSystemsThatConflict) {
  using Registry = entt::registry;
  EXPECT_EQ(conflict(takes<EnttView<const Position, Velocity>>, takes<EnttView<const Position, Health>>), "");
  EXPECT_EQ(conflict(takes<Moving>, takes<EnttView<const Frozen>>), "");
  EXPECT_EQ(conflict(takes<const Wind&>, takes<const Wind&, Checksum&>), "");
  EXPECT_EQ(conflict(takes<Position&>, takes<EnttView<Position>>), "");
  EXPECT_EQ(conflict(takes<const Registry&>, takes<const Registry&, EnttView<const Position>>), "");

  EXPECT_TRUE(mentions(conflict(takes<EnttView<const Position>>, takes<Moving>), {"Position"}));
  EXPECT_TRUE(mentions(conflict(takes<Moving>, takes<EnttView<Frozen>>), {"Frozen"}));
  EXPECT_TRUE(mentions(conflict(takes<Steered>, takes<EnttView<const Velocity>>), {"Velocity"}));
  EXPECT_TRUE(mentions(conflict(takes<const Wind&>, takes<Wind&>), {"Wind"}));
  EXPECT_EQ(conflict(takes<const Registry&>, takes<EnttView<Health>>), "entt::registry");
  EXPECT_EQ(conflict(takes<Wind&>, takes<const Registry&>), "entt::registry");
  EXPECT_EQ(conflict(takes<Registry&>, takes<EnttView<const Health>>), "entt::registry");
  EXPECT_EQ(conflict(takes<>, takes<Registry&>), "entt::registry");
}

template <int Number>
struct Unseen {
  int value;
};

template <int... Numbers>
void add_readers_of_new_types(EnttSystems<>& systems, TaskGraph& graph) {
  const auto reader = []<class T>(std::type_identity<T>) {
    return +[](EnttView<const T> view) { EXPECT_NE(view.handle(), nullptr); };
  };
  (systems.add(graph, "reader", reader(std::type_identity<Unseen<Numbers>>())), ...);
  (systems.schedule(reader(std::type_identity<Unseen<Numbers + 100>>())), ...);
}

TEST_P(EnttSystem, StorageIsCreatedBeforeTheFrameAndNeverBesideASystem) {
  entt::registry registry = game();
  EnttSystems systems(registry);
  TaskGraph running;
  TaskGraph later;
  systems.add(running, "audit", audit);
  for (int i = 0; i < 5; ++i) running.launch();
  add_readers_of_new_types<0, 1, 2>(systems, later);
  wait_all();
  EXPECT_NE(std::as_const(registry).storage<Unseen<2>>(), nullptr);
  EXPECT_EQ(later.run(), Outcome::done);
}

TEST_P(EnttSystem, TheRegistryMayBeReplaced) {
  entt::registry registry = game();
  EnttSystems systems(registry);
  TaskGraph frame;
  const Node starving = systems.add(frame, "starve", starve);
  systems.add(frame, "steer", steer);
  systems.schedule([](entt::registry& level) { level = entt::registry(); });
  EXPECT_EQ(frame.run(), Outcome::done);

  registry = entt::registry();
  EXPECT_EQ(frame.run(), Outcome::failed);
  EXPECT_TRUE(mentions(frame.error(), {"group", "reset"}));
  EXPECT_EQ(starving.outcome(), Outcome::done);
  EXPECT_TRUE(registry.storage().begin() == registry.storage().end());  // No system has written to it.
  systems.reset();
  EXPECT_EQ(frame.run(), Outcome::done);
}

TEST_P(EnttSystem, AMissingVariableFailsTheSystemUntilItIsRepaired) {
  entt::registry registry;
  EnttSystems systems(registry);
  const JobHandle job = systems.schedule({.name = "blow"}, blow);
  EXPECT_EQ(job.wait(), Outcome::failed);
  EXPECT_TRUE(mentions(job.error(), {"Wind", "registry.ctx()"}));

  registry.ctx().emplace<Wind>();
  EXPECT_EQ(systems.schedule([](Checksum*&) {}).wait(), Outcome::failed);
  EXPECT_EQ(systems.schedule(blow).wait(), Outcome::failed);  // Preparing another has not hidden the damage.
  diagnostics().expect_one(Kind::spoiled_resource, {"blow"});
  systems.reset();
  EXPECT_EQ(systems.schedule(blow).wait(), Outcome::done);
  EXPECT_EQ(registry.ctx().get<Wind>().value, 6U);
}

enum class WideEntity : std::uint64_t {};

TEST_P(EnttSystem, TakesAnotherEntityTypeAndASystemThatOnlyMoves) {
  entt::basic_registry<WideEntity> registry;
  const WideEntity entity = registry.create();
  registry.emplace<Position>(entity);
  EnttSystems systems(registry);
  using View = decltype(registry.view<Position>());
  auto system = [step = std::make_unique<std::uint32_t>(4)](View view) mutable noexcept {
    parallel_each(view, [&](Position& position) { position.value = *step; });
  };
  systems.schedule(std::move(system)).wait();
  EXPECT_EQ(registry.get<Position>(entity).value, 4U);
}

}  // namespace
}  // namespace weft::test
