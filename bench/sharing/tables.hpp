// The program's two tables, in Markdown.
#pragma once

#include <array>

namespace sharing {

inline constexpr std::array worker_counts{2U, 8U, 64U};

void print_writes_per_job();
void print_operations_per_step();

}  // namespace sharing
