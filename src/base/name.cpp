#include "base/name.hpp"

#include <cstddef>
#include <new>

#include "base/report.hpp"
#include "weft/detail/memory.hpp"
#include "weft/detail/ref.hpp"

namespace weft {
namespace detail {
namespace {

/// The text follows it.
struct SharedText : Counted {
  explicit SharedText(std::size_t block_size) : Counted(destroy), size(block_size) {}

  static SharedText& before(const char* text) {
    return reinterpret_cast<SharedText*>(const_cast<char*>(text))[-1];
  }

  static void destroy(Counted& counted) {
    deallocate(&counted, static_cast<SharedText&>(counted).size, alignof(SharedText));
  }

  const std::size_t size;
};

std::string site_text(const Name& name) {
  const std::optional<std::source_location> site = NameAccess::site_of(name);
  return site && site->line() != 0 ? join_text({site->file_name(), ":", std::to_string(site->line())}) : "";
}

}  // namespace

void NameAccess::keep_text(Name& kept, const Name& name) {
  kept = name.kind_ == Name::Kind::shared ? name : Name(std::string_view(name.value_.text));
}

std::string named(std::string_view noun, const Name& name, const Name& parent) {
  const char* const text = name;
  std::string origin = site_text(name);
  if (text == nullptr && (NameAccess::has_text(parent) || !site_text(parent).empty())) {
    origin += join_text({origin.empty() ? "" : ", ", "started by ",
                         NameAccess::has_text(parent) ? named("job", static_cast<const char*>(parent))
                                                      : "the job from " + site_text(parent)});
  }
  return origin.empty() ? named(noun, text) : join_text({named(noun, text), " (", origin, ")"});
}

}  // namespace detail

const char* Name::copy_text(std::string_view text) {
  using detail::SharedText;
  const std::size_t size = sizeof(SharedText) + text.size() + 1;
  auto* const header = ::new (detail::allocate(size, alignof(SharedText))) SharedText(size);
  auto* const copy = reinterpret_cast<char*>(header + 1);
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

void Name::retain(const char* text) noexcept { detail::SharedText::before(text).retain(); }

void Name::release(const char* text) noexcept { detail::SharedText::before(text).release(); }

}  // namespace weft
