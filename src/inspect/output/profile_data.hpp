// What a Profile holds, and the writers that read it.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "inspect/analysis/analysis.hpp"

namespace weft::detail::profiling {

/// Must stay where it was made: the public records point into the timeline's names.
struct ProfileData {
  explicit ProfileData(Recording recording);

  Timeline timeline;
  Analysis analysis;
  std::vector<Profile::Span> spans;
  std::vector<Profile::Frame> frames;
  std::vector<Profile::Thread> threads;
};

std::string summarise(const ProfileData& data);
void write_trace(const Timeline& timeline, std::ostream& out);

}  // namespace weft::detail::profiling
