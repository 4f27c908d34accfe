#include "inspect/text/line_tally.hpp"

#include <cstdint>
#include <utility>
#include <vector>

#include "base/report.hpp"
#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::hangs {

std::string shown_name(const char* name) {
  constexpr std::size_t max_bytes = 100;
  const std::string_view whole = name != nullptr ? name : "";
  if (whole.size() <= max_bytes) return profiling::printable(whole);
  const auto continues_a_character = [](char byte) { return (static_cast<unsigned char>(byte) >> 6U) == 2; };
  std::size_t end = max_bytes;
  while (end != 0 && continues_a_character(whole[end])) --end;
  return profiling::printable(whole.substr(0, end)) + "...";
}

std::string shown(std::string_view noun, const char* name) { return named(noun, shown_name(name).c_str()); }

void LineTally::add(const std::string& line, std::string gist, bool is_key) {
  Entry& entry = entries_[line];
  entry.gist = std::move(gist);
  entry.count += 1;
  entry.is_key |= is_key;
}

std::string LineTally::text() const {
  using Line = const std::pair<const std::string, Entry>*;
  std::vector<Line> lines;
  lines.reserve(entries_.size());
  for (const auto& line : entries_) lines.push_back(&line);
  profiling::sort_by(lines, [](Line line) {
    return profiling::SortKey{line->second.is_key ? 0 : 1, -static_cast<std::int64_t>(line->second.count)};
  });

  std::string text;
  std::map<std::string, std::size_t> left_out;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const auto& [line, entry] = *lines[index];
    if (index < max_lines_) {
      text += join_text({"  ", entry.count > 1 ? std::to_string(entry.count) + " x " : "", line, "\n"});
    } else {
      left_out[entry.gist] += entry.count;
    }
  }
  for (const auto& [gist, count] : left_out)
    text += join_text({"  and ", std::to_string(count), " more ", gist, "\n"});
  return text;
}

}  // namespace weft::detail::hangs
