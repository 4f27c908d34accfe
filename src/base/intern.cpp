#include "weft/intern.hpp"

#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "base/immortal.hpp"

namespace weft {
namespace {

struct InternedNames {
  std::mutex mutex;
  std::set<std::string, std::less<>> texts;
};

}  // namespace

const char* intern(std::string_view name) {
  auto& names = detail::immortal<InternedNames>();
  const std::lock_guard lock(names.mutex);
  const auto known = names.texts.find(name);
  return (known != names.texts.end() ? known : names.texts.emplace(name).first)->c_str();
}

}  // namespace weft
