#include "inspect/output/profile_files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <utility>

#include "inspect/output/profile_data.hpp"
#include "inspect/output/report_page.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {

constinit std::string_view linked_report_page;

namespace {

// Empty unless the file is a page that fits this library's data.
std::string read_page(const char* path) {
  std::string page(65'536, '\0');  // As much as can be embedded.
  std::ifstream file(path, std::ios::binary);
  page.resize(static_cast<std::size_t>(file.read(page.data(), std::ssize(page)).gcount()));
  const auto holds = [&](std::string_view quote) {
    return page.find(concat({quote, report_data_id, quote})) != std::string::npos;
  };
  // The script asks for the id in single quotes. In double ones, it shows a report that has its data already.
  if (!file.eof() || !holds("'") || holds("\"")) page.clear();
  return page;
}

std::string find_page() {
  if (!linked_report_page.empty()) return std::string(linked_report_page);
  if (const char* chosen = std::getenv("WEFT_REPORT_PAGE")) return read_page(chosen);
  for (const char* path : {
#include "report_page_paths.inc"
       }) {
    if (std::string page = read_page(path); !page.empty()) return page;
  }
  return {};
}

// Stands in for a page that was not found. The real one hides it, so it can still be put in front.
std::string text_only_page(const ProfileData& data) {
  std::string page =
      "<meta charset=\"utf-8\"><pre id=\"text-only\">For the charts, put weft's report_page.html in front of"
      " this file.\n\n";
  for (const char letter : summarise(data)) {
    page += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string_view(&letter, 1);
  }
  return page.append("</pre>\n");
}

template <std::invocable<std::ostream&> Write>
bool write_file(std::string_view what, const std::string& path, std::string& message, Write write) {
  errno = 0;
  std::ofstream file(path, std::ios::binary);
  if (file) {
    write(file);
    file.close();
  }
  const int error = errno != 0 ? errno : EIO;
  message += file ? concat({"weft: wrote the ", what, " to ", printable(path), "\n"})
                  : concat({"weft: WEFT_PROFILE: cannot write the ", what, " to ", printable(path), ": ",
                            std::generic_category().message(error), "\n"});
  return !file.fail();
}

}  // namespace

ProfileFiles write_profile_files(Recording recording, std::string_view path) {
  if (path.ends_with(".json") || path.ends_with(".html")) path = path.substr(0, path.rfind('.'));
  const std::string stem = concat({path, path.ends_with('/') ? "profile" : ""});
  const std::string report_path = concat({stem, ".html"});
  const ProfileData data(std::move(recording));
  const std::string page = find_page();

  std::string message;
  const bool has_trace = write_file("trace", concat({stem, ".json"}), message,
                                    [&](std::ostream& out) { write_trace(data.timeline, out); });
  const bool has_report = write_file("report", report_path, message, [&](std::ostream& out) {
    write_report(data, page.empty() ? text_only_page(data) : page, out);
  });
  if (has_report && page.empty()) {
    message +=
        concat({"weft: that report is text only, because this version's share/weft/report_page.html was"
                " not found. Set WEFT_REPORT_PAGE to it, or add the charts now: cat report_page.html ",
                printable(report_path), " > full.html\n"});
  }
  return {.complete = has_trace && has_report && !page.empty(), .message = std::move(message)};
}

}  // namespace weft::detail::profiling
