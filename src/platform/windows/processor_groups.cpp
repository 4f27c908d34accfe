#include "platform/windows/processor_groups.hpp"

#include <bit>

#include "platform/cpu.hpp"
#include "platform/windows/win32.hpp"

namespace weft::detail::platform {
namespace {

unsigned count_processors(std::uint64_t mask) { return static_cast<unsigned>(std::popcount(mask)); }

// The processors that the user has confined the process to, or 0. Both masks are 0 once it spans groups.
std::uint64_t confining_mask() {
  DWORD_PTR process = 0;
  DWORD_PTR system = 0;
  return GetProcessAffinityMask(GetCurrentProcess(), &process, &system) && process != system ? process : 0;
}

}  // namespace

unsigned usable_cores() {
  if (const std::uint64_t mask = confining_mask()) return count_processors(mask);
  const unsigned active = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return active > 0 ? active : 1;
}

std::vector<std::uint64_t> groups_to_spread_over() {
  if (confining_mask() != 0) return {};

  // The answer is one record that ends in an array, so the first call asks for its size.
  using Record = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
  DWORD bytes = 0;
  GetLogicalProcessorInformationEx(RelationGroup, nullptr, &bytes);
  std::vector<Record> buffer(bytes / sizeof(Record) + 1);
  if (!GetLogicalProcessorInformationEx(RelationGroup, buffer.data(), &bytes)) return {};

  const GROUP_RELATIONSHIP& relationship = buffer.front().Group;
  if (relationship.ActiveGroupCount < 2) return {};
  std::vector<std::uint64_t> masks;
  for (const auto& group : std::span(&relationship.GroupInfo[0], relationship.ActiveGroupCount)) {
    masks.push_back(group.ActiveProcessorMask);
  }
  return masks;
}

std::size_t group_for_thread(std::span<const std::uint64_t> groups, std::size_t home, unsigned index) {
  std::uint64_t place = std::uint64_t{index} + 1;
  for (std::size_t group = home % groups.size();; group = (group + 1) % groups.size()) {
    if (place < count_processors(groups[group])) return group;
    place -= count_processors(groups[group]);
  }
}

}  // namespace weft::detail::platform
