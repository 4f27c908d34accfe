// What each parameter of an EnTT system declares, needs beforehand, and is given.
//
// A registry's non-const members may create storage, which is a write to what all systems share. So only
// `prepare` calls them freely. `find` never writes, even if what was prepared has gone since.
#pragma once

#include <concepts>
#include <entt/entity/helper.hpp>
#include <entt/entity/registry.hpp>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/detail/entt_loop.hpp"
#include "weft/this_job.hpp"

namespace weft::detail::ecs {

struct Use {
  enum class Kind { component, variable };

  template <class T>
  static Use of(Kind kind, bool writes) {
    return {kind, entt::type_hash<T>::value(), entt::type_name<T>::value(), writes};
  }

  Kind kind;
  entt::id_type type;
  std::string_view name;
  bool writes;
};

template <class... Included, class... Excluded>
void visit_components(entt::type_list<Included...>, entt::type_list<Excluded...>, const auto& visit) {
  (visit(Use::of<typename Included::element_type>(Use::Kind::component, !std::is_const_v<Included>)), ...);
  (visit(Use::of<typename Excluded::element_type>(Use::Kind::component, false)), ...);
}

/// A variable in the registry's context. `find` gives a pointer or an optional, and fails the job if it is
/// empty.
template <class Registry, class Declared, class T = std::remove_cvref_t<Declared>>
struct Parameter {
  static_assert(
      std::is_lvalue_reference_v<Declared>,
      "weft: a system takes views, groups, and references to the registry or its context variables");

  static void for_each_use(const auto& visit) {
    visit(Use::of<T>(Use::Kind::variable, !std::is_const_v<std::remove_reference_t<Declared>>));
  }

  // EnTT numbers a type on first use, from a counter that by default is not atomic.
  static void prepare(Registry&) { static_cast<void>(entt::type_id<T>()); }

  static auto* find(Registry& registry) {
    auto* const variable = registry.ctx().template find<std::remove_reference_t<Declared>>();
    if (variable == nullptr) {
      this_job::fail("The system takes a " + std::string(entt::type_name<T>::value()) +
                     ", but registry.ctx() has none. Emplace it there; or, for a component, take a view.");
    }
    return variable;
  }
};

template <class Registry, class Declared>
struct Parameter<Registry, Declared, Registry> {
  static void for_each_use(const auto&) {}
  static void prepare(Registry&) {}
  static Registry* find(Registry& registry) { return &registry; }
};

template <class Registry, class Declared, class... Get, class... Exclude>
struct Parameter<Registry, Declared, entt::basic_view<entt::get_t<Get...>, entt::exclude_t<Exclude...>>> {
  using View = std::remove_cvref_t<Declared>;

  static void for_each_use(const auto& visit) {
    visit_components(entt::type_list<Get...>(), entt::type_list<Exclude...>(), visit);
  }

  static void prepare(Registry& registry) { [[maybe_unused]] const View view = entt::as_view(registry); }

  // Storage that is missing counts as empty.
  static std::optional<View> find(const Registry& registry) {
    View view;
    const auto attach = [&]<class Storage>(const Storage* storage) {
      if (storage != nullptr) view.storage(*const_cast<Storage*>(storage));
    };
    (attach(registry.template storage<typename Exclude::element_type>()), ...);
    (attach(registry.template storage<typename Get::element_type>()), ...);
    return view;
  }
};

template <class Registry, class Declared, class... Owned, class... Get, class... Exclude>
struct Parameter<
    Registry, Declared,
    entt::basic_group<entt::owned_t<Owned...>, entt::get_t<Get...>, entt::exclude_t<Exclude...>>> {
  using Group = std::remove_cvref_t<Declared>;

  static void for_each_use(const auto& visit) {
    visit_components(entt::type_list<Owned..., Get...>(), entt::type_list<Exclude...>(), visit);
  }

  static void prepare(Registry& registry) { [[maybe_unused]] const Group group = entt::as_group(registry); }

  static std::optional<Group> find(Registry& registry) {
    if (std::as_const(registry).template group_if_exists<typename Owned::element_type...>(
            entt::get<typename Get::element_type...>, entt::exclude<typename Exclude::element_type...>))
      return entt::as_group(registry).operator Group();
    this_job::fail(
        "The system's group is no longer in the registry. Call EnttSystems::reset after replacing that.");
    return {};
  }
};

template <class Registry, class Function>
struct Signature;

template <class Registry, class Result, class... Declared>
struct Signature<Registry, std::function<Result(Declared...)>> {
  static_assert(std::is_void_v<Result>, "weft: a system returns nothing");

  static constexpr bool reads_everything = (std::same_as<Declared, const Registry&> || ...);
  static constexpr bool writes_everything = (std::same_as<Declared, Registry&> || ...);

  static inline char identity = 0;  // Its address is. Not const, so that no linker merges it with another.

  static void for_each_use([[maybe_unused]] const auto& visit) {
    (Parameter<Registry, Declared>::for_each_use(visit), ...);
  }
  static void prepare([[maybe_unused]] Registry& registry) {
    (Parameter<Registry, Declared>::prepare(registry), ...);
  }

  static void call(auto& system, [[maybe_unused]] Registry& registry) {
    const auto call_if_found = [&](auto... found) {
      if ((found && ...)) system(static_cast<Declared>(*found)...);
    };
    call_if_found(Parameter<Registry, Declared>::find(registry)...);
  }
};

template <class System>
auto function_for() {
  if constexpr (requires(System system) { std::function(std::move(system)); }) {
    return std::type_identity<decltype(std::function(std::declval<System>()))>();
  } else {
    static_assert(sizeof(System*) == 0,
                  "weft: a system's parameters declare its data, so it cannot be overloaded or take auto");
    return std::type_identity<std::function<void()>>();
  }
}

template <class Registry, class System>
using SignatureOf = Signature<Registry, typename decltype(function_for<std::decay_t<System>>())::type>;

}  // namespace weft::detail::ecs
