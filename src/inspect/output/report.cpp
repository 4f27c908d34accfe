#include "inspect/output/report.hpp"

#include <string_view>

#include "inspect/text/text.hpp"
#include "weft/profile.hpp"

namespace weft {

void detail::profiling::write_report(const ProfileData& data, std::ostream& out) {
  static constexpr char page[] = {
#include "report_page.inc"
  };
  JsonWriter json(out);
  json << std::string_view(page, sizeof page) << R"(<script type="application/json" id="weft-data">)";
  write_report_data(data, json);
  json << "</script>\n";
  json.flush();
}

void Profile::write_report(std::ostream& out) const { detail::profiling::write_report(data(), out); }

}  // namespace weft
