#include "platform/linux/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <locale>
#include <sstream>

namespace weft::detail::platform {
namespace {

enum class CgroupVersion { v1, v2 };

/// A line of /proc/self/mountinfo that shows a hierarchy which can hold a CPU quota.
struct CgroupMount {
  CgroupVersion version;
  std::string top_group;  // A container often sees only its own part of the hierarchy.
  std::string folder;
};

// The global locale may group digits with spaces, and so read two numbers as one.
std::ifstream open_kernel_file(const std::string& path) {
  std::ifstream file;
  file.imbue(std::locale::classic());
  file.open(path);
  return file;
}

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

// mountinfo writes a space or a backslash in a path as a backslash and three octal digits.
std::string unescape_path(std::string path) {
  for (std::size_t at = path.find('\\'); at < path.size() && path.size() - at > 3;
       at = path.find('\\', at + 1)) {
    const int code = (path[at + 1] - '0') * 64 + (path[at + 2] - '0') * 8 + (path[at + 3] - '0');
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

// "id parent device top_group folder options [tags...] - type source controllers"
std::optional<CgroupMount> parse_mount(const std::string& line) {
  std::istringstream fields(line);
  fields.imbue(std::locale::classic());
  std::string skipped, top_group, folder, type, controllers;
  fields >> skipped >> skipped >> skipped >> top_group >> folder;
  while (fields >> skipped && skipped != "-") continue;
  fields >> type >> skipped >> controllers;
  if (type != "cgroup2" && !(type == "cgroup" && lists_cpu(controllers))) return std::nullopt;
  return CgroupMount{type == "cgroup2" ? CgroupVersion::v2 : CgroupVersion::v1,
                     top_group == "/" ? "" : unescape_path(top_group), unescape_path(folder)};
}

// Each line is "id:controllers:group", with no controllers for version 2.
std::optional<std::string> own_group(const std::string& root, CgroupVersion version) {
  std::ifstream file = open_kernel_file(root + "/proc/self/cgroup");
  std::string id, controllers, group;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, group)) {
    if (version == CgroupVersion::v2 ? controllers.empty() : lists_cpu(controllers)) return group;
  }
  return std::nullopt;
}

// No limit is "max" in version 2, which fails to parse, and -1 in version 1.
std::optional<unsigned> quota_in(const std::string& folder, CgroupVersion version) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (version == CgroupVersion::v2) {
    open_kernel_file(folder + "/cpu.max") >> time >> period;
  } else {
    open_kernel_file(folder + "/cpu.cfs_quota_us") >> time;
    open_kernel_file(folder + "/cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return std::nullopt;
  const std::int64_t cores = (time - 1) / period + 1;
  return static_cast<unsigned>(std::min<std::int64_t>(cores, std::numeric_limits<unsigned>::max()));
}

}  // namespace

std::optional<unsigned> cpu_quota(const std::string& root) {
  std::optional<unsigned> tightest;
  std::ifstream mounts = open_kernel_file(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::optional<CgroupMount> mount = parse_mount(line);
    if (!mount) continue;
    const std::optional<std::string> group = own_group(root, mount->version);
    if (!group || !(*group + "/").starts_with(mount->top_group + "/")) continue;

    const std::string top = root + mount->folder;
    for (std::string folder = top + group->substr(mount->top_group.size());;
         folder.resize(folder.rfind('/'))) {
      const std::optional<unsigned> quota = quota_in(folder, mount->version);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      if (folder.size() <= top.size()) break;
    }
  }
  return tightest;
}

}  // namespace weft::detail::platform
