// Random access to an EnTT view or group, whose own iterators may only go forward.
#pragma once

#include <array>
#include <cstddef>
#include <entt/entity/group.hpp>
#include <entt/entity/view.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail::ecs {

/// The storage types that a view or group gives, and those that it excludes.
template <class View>
struct StorageOf;

template <class... Get, class... Exclude>
struct StorageOf<entt::basic_view<entt::get_t<Get...>, entt::exclude_t<Exclude...>>> {
  using Included = entt::type_list<Get...>;
  using Excluded = entt::type_list<Exclude...>;
};

template <class... Owned, class... Get, class... Exclude>
struct StorageOf<
    entt::basic_group<entt::owned_t<Owned...>, entt::get_t<Get...>, entt::exclude_t<Exclude...>>> {
  using Included = entt::type_list<Owned..., Get...>;
  using Excluded = entt::type_list<Exclude...>;
};

template <class T>
concept ViewOrGroup = requires { typename StorageOf<T>::Included; };

/// A row is a place in the packed array that the view walks. Not every row holds an entity of the view.
template <class View>
class Rows {
 public:
  explicit Rows(const View& view) : view_(view) {}

  std::size_t size() const {
    if constexpr (requires { view_.size_hint(); }) {
      return view_.size_hint();
    } else {
      return view_.size();
    }
  }

  template <class Body>
  void visit(std::size_t begin, std::size_t end, Body& body) const {
    visit(begin, end, body, std::make_index_sequence<included>(),
          std::make_index_sequence<StorageOf<View>::Excluded::size>());
  }

 private:
  using Entity = typename View::entity_type;

  static constexpr std::size_t included = StorageOf<View>::Included::size;

  template <class Body, std::size_t... Get, std::size_t... Exclude>
  void visit(std::size_t begin, std::size_t end, Body& body, std::index_sequence<Get...>,
             std::index_sequence<Exclude...>) const {
    const Entity* const entities = packed_entities();
    const std::tuple storage(view_.template storage<Get>()...);
    for (std::size_t row = begin; row != end; ++row) {
      const Entity entity = entities[row];
      std::array<std::size_t, included> index;
      if (entity == entt::tombstone || !(find(*std::get<Get>(storage), entity, row, index[Get]) && ...))
        continue;
      if ((contains(view_.template storage<included + Exclude>(), entity) || ...)) continue;
      std::apply([&](auto&... components) { call(body, entity, components...); },
                 std::tuple_cat(component(*std::get<Get>(storage), index[Get])...));
    }
  }

  const Entity* packed_entities() const {
    if constexpr (std::is_pointer_v<decltype(view_.handle())>) {
      return view_.handle()->data();
    } else {
      return view_.handle().data();
    }
  }

  // The same row needs no look-up. It is right for the storage that leads, for all that a group owns, and
  // often for components that were added together.
  static bool find(const auto& storage, Entity entity, std::size_t row, std::size_t& index) {
    index = row;
    if (row < storage.size() && storage.data()[row] == entity) return true;
    if (!storage.contains(entity)) return false;
    index = storage.index(entity);
    return true;
  }

  static bool contains(const auto* storage, Entity entity) {
    return storage != nullptr && storage->contains(entity);
  }

  static auto component(auto& storage, [[maybe_unused]] std::size_t index) {
    if constexpr (std::tuple_size_v<decltype(storage.get_as_tuple(Entity()))> == 0) {
      return std::tuple();
    } else {
      return std::tie(storage.rbegin()[static_cast<std::ptrdiff_t>(index)]);
    }
  }

  template <class Body, class... Components>
  static void call(Body& body, [[maybe_unused]] Entity entity, Components&... components) {
    if constexpr (std::is_invocable_v<Body&, Entity, Components&...>) {
      body(entity, components...);
    } else if constexpr (std::is_invocable_v<Body&, Components&...>) {
      body(components...);
    } else {
      static_assert(
          sizeof(Body*) == 0,
          "weft: the body of parallel_each takes the view's components that are not empty, in order "
          "and as const as in the view, with or without the entity before them");
    }
  }

  const View& view_;
};

}  // namespace weft::detail::ecs
