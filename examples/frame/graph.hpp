// The crowd's frame as a task graph.
#pragma once

#include <weft/weft.hpp>

#include "frame/crowd.hpp"

namespace crowd {

/// Adds the stages in the order that a serial program would call them. There is no explicit edge: from what
/// each reads and writes, weft finds that animation and physics may run side by side.
inline void add_frame(weft::TaskGraph& graph, Crowd& crowd, weft::ThreadQueue& main_thread) {
  graph.add("tick", [&] { crowd.tick(); }).writes(crowd.time);

  graph.add_parallel_for("animation", crowd.size, [&](weft::Range r) { crowd.animate(r.begin, r.end); })
      .reads(crowd.time)
      .writes(crowd.poses);

  graph.add_parallel_for("physics", crowd.size, [&](weft::Range r) { crowd.simulate(r.begin, r.end); })
      .reads(crowd.time)
      .writes(crowd.bodies);

  graph.add_parallel_for("transforms", crowd.size, [&](weft::Range r) { crowd.place_joints(r.begin, r.end); })
      .reads(crowd.poses, crowd.bodies)
      .writes(crowd.skeletons);

  graph.add_parallel_for("bounds", crowd.size, [&](weft::Range r) { crowd.fit_bounds(r.begin, r.end); })
      .reads(crowd.skeletons)
      .writes(crowd.bounds);

  graph.add("culling", [&] { crowd.cull(); }).reads(crowd.time, crowd.bounds).writes(crowd.visible);

  // Only culling knows how many characters to skin, so the count is a function.
  const auto visible_count = [&] { return crowd.visible.read().size(); };
  graph.add_parallel_for("skinning", visible_count, [&](weft::Range r) { crowd.skin(r.begin, r.end); })
      .reads(crowd.visible, crowd.skeletons)
      .writes(crowd.meshes);

  graph.add("submit", [&] { crowd.submit(); })
      .reads(crowd.visible, crowd.meshes)
      .writes(crowd.display)
      .thread(main_thread);
}

}  // namespace crowd
