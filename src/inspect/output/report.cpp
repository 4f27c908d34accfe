// The only file that holds the report's page. Nothing else in the library refers to it, so a static link
// leaves it out of a program that never calls write_report.
#include <string_view>

#include "inspect/output/report_page.hpp"
#include "weft/profile.hpp"

namespace weft {
namespace {

constexpr std::string_view embedded_page =
#include "report_page.inc"
    ;

[[maybe_unused]] const std::string_view announced_page = detail::profiling::linked_report_page =
    embedded_page;

}  // namespace

void Profile::write_report(std::ostream& out) const {
  detail::profiling::write_report(data(), embedded_page, out);
}

}  // namespace weft
