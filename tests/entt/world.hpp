// Components, and a registry whose storage has every irregularity: gaps, tombstones and differing orders.
#pragma once

#include <cstdint>
#include <vector>
#include <weft/entt.hpp>

#include "support/fixture.hpp"

namespace weft::test {

struct Position {
  std::uint32_t value = 0;
};
struct Velocity {
  std::uint32_t value = 0;
};
struct Health {
  static constexpr bool in_place_delete = true;
  std::uint32_t value = 0;
};
struct Frozen {};

inline void spawn(entt::registry& registry, std::uint32_t number) {
  const entt::entity entity = registry.create();
  if (number % 2 == 0) registry.emplace<Health>(entity, number % 50);
  if (number % 3 != 0) registry.emplace<Velocity>(entity, number);
  if (number % 7 != 0) registry.emplace<Position>(entity, number * 3);
  if (number % 5 == 0) registry.emplace<Frozen>(entity);
}

inline entt::registry populated(std::uint32_t count) {
  entt::registry registry;
  for (std::uint32_t i = 0; i < count; ++i) spawn(registry, i);
  for (std::uint32_t i = 0; i < count; i += 11) registry.destroy(entt::entity{i});
  return registry;
}

/// Every entity, with the values of its components.
inline std::vector<std::uint32_t> contents(const entt::registry& registry) {
  std::vector<std::uint32_t> values;
  const auto add = [&](const auto* component) {
    values.push_back(component != nullptr ? component->value : ~0U);
  };
  for (const entt::entity entity : registry.view<entt::entity>()) {
    values.push_back(entt::to_integral(entity));
    add(registry.try_get<Position>(entity));
    add(registry.try_get<Velocity>(entity));
    add(registry.try_get<Health>(entity));
    values.push_back(registry.all_of<Frozen>(entity) ? 1 : 0);
  }
  return values;
}

}  // namespace weft::test
