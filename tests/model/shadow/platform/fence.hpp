// Stands in for the platform's fences.
#pragma once

#include "checker.hpp"
#include "platform/cpu.hpp"

namespace weft::detail::platform {

inline void prepare_fences() {}
inline bool are_fences_asymmetric() { return true; }

inline void full_fence(model::Site site = model::Site::current()) { model::fence(model::Fence::full, site); }
inline void fence_after_update(model::Site site = model::Site::current()) { full_fence(site); }
inline void light_fence(model::Site site = model::Site::current()) {
  model::fence(model::Fence::light, site);
}
inline void free_light_fence(model::Site site = model::Site::current()) { light_fence(site); }
inline void heavy_fence(model::Site site = model::Site::current()) {
  model::fence(model::Fence::heavy, site);
}

}  // namespace weft::detail::platform
