// A report is a fixed page followed by a profile's data.
#pragma once

#include <iosfwd>
#include <string_view>

namespace weft::detail::profiling {

struct ProfileData;

/// The id of the element that holds the data. Raise its number, here and in report/data.js, when the data's
/// layout changes: a page on disk that asks for another is refused.
inline constexpr std::string_view report_data_id = "weft-data-1";

/// Set at start-up if report.cpp is linked, and otherwise empty.
extern constinit std::string_view linked_report_page;

void write_report(const ProfileData& data, std::string_view page, std::ostream& out);

}  // namespace weft::detail::profiling
