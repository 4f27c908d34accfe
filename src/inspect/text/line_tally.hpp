// Lines of a state report, counted so that any number of them fits a screen.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace weft::detail::hangs {

/// A user's name, on one line and of bounded length. Empty for null.
std::string shown_name(const char* name);

/// As named(), with a shown_name().
std::string shown(std::string_view noun, const char* name);

class LineTally {
 public:
  explicit LineTally(std::size_t max_lines) : max_lines_(max_lines) {}

  /// A line that does not fit is counted under its `gist`, of which there must be few. Key lines come first.
  void add(const std::string& line, std::string gist, bool is_key = false);

  bool empty() const { return entries_.empty(); }

  /// Indented, the most frequent first. It does not depend on the order of the calls to add().
  std::string text() const;

 private:
  struct Entry {
    std::string gist;
    std::size_t count = 0;
    bool is_key = false;
  };

  std::size_t max_lines_;
  std::map<std::string, Entry> entries_;
};

}  // namespace weft::detail::hangs
