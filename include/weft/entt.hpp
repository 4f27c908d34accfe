// EnTT's systems as jobs and graph nodes, and parallel loops over its views. Only a header, and optional:
// <weft/weft.hpp> does not include it.
#pragma once

#include <cstddef>
#include <entt/entity/registry.hpp>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/detail/entt_loop.hpp"
#include "weft/detail/entt_parameters.hpp"
#include "weft/graph.hpp"
#include "weft/loops.hpp"
#include "weft/mutex.hpp"
#include "weft/schedule.hpp"
#include "weft/scheduler.hpp"

namespace weft {

/// Short for the type of `registry.view<Components...>()`.
template <class... Components>
using EnttView = entt::view<entt::get_t<Components...>>;

inline namespace WEFT_EXCEPTION_MODE {

/// As `view.each(body)`, for a view or a group, but on many threads at once and in no order. `body` takes the
/// components that are not empty, with or without the entity before them. It must not add or remove any.
template <detail::ecs::ViewOrGroup View, class Body>
void parallel_each(const View& view, const LoopOptions& options, Body&& body) {
  const detail::ecs::Rows rows(view);
  parallel_for(rows.size(), options, [&](Range range) { rows.visit(range.begin, range.end, body); });
}

/// The same, with default options.
template <detail::ecs::ViewOrGroup View, class Body>
void parallel_each(const View& view, Body&& body) {
  weft::parallel_each(view, LoopOptions{}, body);
}

/// Runs the systems of one registry. A system is a callable, and its parameters declare its data:
///
///   a view or a group     reads its const and excluded components, and writes the others
///   `const T&`, `T&`      reads, writes the variable `T` in `registry.ctx()`; the system fails if there is
///   none `const Registry&`     reads everything `Registry&`           writes everything. Only such a system
///   may create, destroy, emplace, remove or sort
///
/// The result is that of calling the systems in the order in which they were added or scheduled. Any thread
/// may call the members. Make one for each registry, which must outlive it; and run no graph of its after it
/// is gone.
template <class Registry = entt::registry>
class EnttSystems {
 public:
  explicit EnttSystems(Registry& registry) : registry_(registry) {}

  /// Adds a node that runs `system`. If no earlier system had the same parameters, this creates their storage
  /// and groups, and to do so waits for the systems that are unfinished. So do not call it in a system.
  template <class System>
  Node add(TaskGraph& graph, std::string_view name, System&& system) {
    using Signature = detail::ecs::SignatureOf<Registry, System>;
    Regions reads;
    Regions writes;
    declare<Signature>(reads, writes).wait();
    return graph.add(name, bind<Signature>(std::forward<System>(system))).reads(reads).writes(writes);
  }

  /// Submits `system` as a job, which also declares what `options` do. Never waits: new storage is created by
  /// another job, which goes first.
  template <class System>
  JobHandle schedule(JobOptions options, System&& system) {
    using Signature = detail::ecs::SignatureOf<Registry, System>;
    declare<Signature>(options.reads, options.writes);
    return weft::schedule(options, bind<Signature>(std::forward<System>(system)));
  }

  /// The same, with default options.
  template <class System>
  JobHandle schedule(System&& system) {
    return schedule(JobOptions{}, std::forward<System>(system));
  }

  /// Call it once you have repaired or replaced the registry, while no system is unfinished. What failed
  /// systems have spoiled is cleared, as by `Resource::reset`, and missing storage is created again.
  void reset() {
    prepare();
    const std::lock_guard lock(mutex_);
    whole_.reset();
    for (auto& [key, part] : parts_) part.reset();
  }

 private:
  using Preparer = void (*)(Registry&);

  // Gives the job that prepares for a new signature. Under the lock, so that it goes before every such
  // system.
  //
  // Each component and variable has a resource. Beside those, every system reads unit 0 of `whole_`, so that
  // it conflicts with a writer of everything. Each signature that writes also has a unit of its own there, so
  // that it conflicts with a reader of everything, but with no other signature.
  template <class Signature>
  JobHandle declare(Regions& reads, Regions& writes) {
    const std::lock_guard lock(mutex_);
    const auto [known, is_new] = signatures_.try_emplace(&Signature::identity, signatures_.size() + 1);
    if (is_new) preparers_.push_back(Signature::prepare);
    bool writes_a_part = false;
    Signature::for_each_use([&](const detail::ecs::Use& use) {
      const std::pair key(use.kind, use.type);
      auto part = parts_.find(key);
      if (part == parts_.end()) part = parts_.try_emplace(key, use.name).first;
      (use.writes ? writes : reads).push_back(part->second);
      writes_a_part = writes_a_part || use.writes;
    });
    reads.push_back(Signature::reads_everything ? Region(whole_) : whole_.range(0, 1));
    if (Signature::writes_everything) {
      writes.push_back(whole_);
    } else if (writes_a_part) {
      writes.push_back(whole_.range(known->second, known->second + 1));
    }
    if (!is_new) return {};
    if (slot_count() == 0) {
      Signature::prepare(registry_);
      return {};
    }
    return weft::schedule(
        {.name = "create EnTT storage", .writes = whole_, .always = true, .group = no_group},
        [this] { prepare(); });
  }

  template <class Signature, class System>
  auto bind(System&& system) {
    return [this, system = std::forward<System>(system)]() mutable {
      Signature::call(system, registry_);
      if constexpr (Signature::writes_everything) prepare();  // It may have replaced the registry.
    };
  }

  // For whoever has the registry to itself.
  void prepare() {
    const std::lock_guard lock(mutex_);
    for (const Preparer preparer : preparers_) preparer(registry_);
  }

  Registry& registry_;
  Mutex mutex_{"EnttSystems"};  // Guards the containers.
  std::vector<Preparer> preparers_;
  std::map<const void*, std::size_t> signatures_;
  std::map<std::pair<detail::ecs::Use::Kind, entt::id_type>, Resource> parts_;
  Resource whole_{"entt::registry"};  // Destroyed first, which waits for every system.
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
