// For tests that record real jobs.
#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test {

inline std::vector<Profile::Span> spans_named(const Profile& profile, std::string_view name) {
  std::vector<Profile::Span> spans;
  std::ranges::copy_if(profile.spans(), std::back_inserter(spans),
                       [&](const Profile::Span& span) { return span.name == name; });
  return spans;
}

inline void work_for(Clock::duration time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) continue;
}

inline void run_empty_jobs(std::size_t count, const char* name) {
  Scope scope;
  for (std::size_t i = 0; i < count; ++i) scope.spawn(name, [] {});
}

inline bool summary_has(const Profile& profile, std::string_view text) {
  return profile.summary().find(text) != std::string::npos;
}

}  // namespace weft::test
