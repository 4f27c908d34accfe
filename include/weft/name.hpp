#pragma once

#include <concepts>
#include <cstdint>
#include <source_location>
#include <string_view>
#include <utility>

#include "weft/detail/compiler.hpp"

namespace weft {

namespace detail {
struct DebugLayout;
struct NameAccess;
}  // namespace detail

/// What diagnostics and profiles call a job. Without a text it is a place in the source: by default, where
/// the options that hold it were written.
class Name {
 public:
  /// No text. Diagnostics give this place instead.
  constexpr Name(std::source_location site = std::source_location::current())
      : value_{.site = site}, kind_(Kind::site) {}

  /// Borrows a `const char*`, which must last as long as the job: a literal, or a result of `intern`.
  template <std::convertible_to<const char*> Text>
    requires(!std::same_as<std::remove_cvref_t<Text>, Name>)
  constexpr Name(Text&& text) : value_{.text = text}, kind_(Kind::lasting) {}

  /// Copies a `std::string` or `std::string_view`. Copies of the name share that copy.
  template <std::convertible_to<std::string_view> Text>
    requires(!std::convertible_to<Text, const char*>)
  Name(Text&& text) : value_{.text = copy_text(text)}, kind_(Kind::shared) {}

  constexpr Name(const Name& other) : value_(other.value_), kind_(other.kind_) {
    if (kind_ == Kind::shared) retain(value_.text);
  }
  constexpr Name& operator=(const Name& other) {  // NOLINT(*-self-assignment): it retains first.
    if (other.kind_ == Kind::shared) retain(other.value_.text);
    if (kind_ == Kind::shared) release(value_.text);
    value_ = other.value_;
    kind_ = other.kind_;
    return *this;
  }
  constexpr ~Name() {
    if (kind_ == Kind::shared) release(value_.text);
  }

  /// The text, or null if it has none.
  constexpr operator const char*() const { return kind_ != Kind::site ? value_.text : nullptr; }

 private:
  friend detail::DebugLayout;
  friend detail::NameAccess;

  enum class Kind : std::uint8_t {
    site,
    lasting,
    transient,  // Borrowed from a graph, which may be cleared while a job that it started runs on.
    shared,
  };

  WEFT_API static const char* copy_text(std::string_view text);
  WEFT_API static void retain(const char* text) noexcept;
  WEFT_API static void release(const char* text) noexcept;

  union {
    const char* text;
    std::source_location site;
  } value_;
  Kind kind_;
};

}  // namespace weft
