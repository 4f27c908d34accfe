#pragma once

#include <string>
#include <string_view>

#include "base/name.hpp"
#include "inspect/text/line_tally.hpp"

namespace weft::detail::hangs {

/// As named(), with each name on one line and of bounded length.
inline std::string shown_job(std::string_view noun, const Name& name, const Name& parent) {
  if (NameAccess::has_text(name)) return shown(noun, name);
  const std::string parent_text = shown_name(parent);
  return named(noun, name, NameAccess::has_text(parent) ? Name(parent_text.c_str()) : parent);
}

}  // namespace weft::detail::hangs
