// The library's way into a Name.
#pragma once

#include <optional>
#include <source_location>
#include <string>
#include <string_view>

#include "weft/name.hpp"

namespace weft::detail {

struct NameAccess {
  static bool has_text(const Name& name) { return static_cast<const char*>(name) != nullptr; }

  static std::optional<std::source_location> site_of(const Name& name) {
    return name.kind_ == Name::Kind::site ? std::optional(name.value_.site) : std::nullopt;
  }

  static Name transient(const char* text) {
    Name name(text);
    name.kind_ = Name::Kind::transient;
    return name;
  }

  /// Makes `kept`, which is empty, a name that may outlive whatever `name` belongs to.
  WEFT_ALWAYS_INLINE static void keep(Name& kept, const Name& name) {
    if (name.kind_ >= Name::Kind::transient) [[unlikely]] {
      return keep_text(kept, name);
    }
    kept.value_ = name.value_;
    kept.kind_ = name.kind_;
  }

 private:
  static void keep_text(Name& kept, const Name& name);
};

/// `noun "name"`, or `an unnamed noun (file:line, started by job "parent")` with as much as is known.
std::string named(std::string_view noun, const Name& name, const Name& parent = nullptr);

}  // namespace weft::detail
