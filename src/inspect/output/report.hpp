// A report is a fixed page followed by a profile's data.
#pragma once

#include <iosfwd>

namespace weft::detail::profiling {

class JsonWriter;
struct ProfileData;

void write_report(const ProfileData& data, std::ostream& out);

/// The JSON that report/data.js reads.
void write_report_data(const ProfileData& data, JsonWriter& json);

}  // namespace weft::detail::profiling
