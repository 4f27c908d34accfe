#include "weft/detail/loop_checks.hpp"

#include <string>
#include <string_view>

#include "base/report.hpp"
#include "weft/this_job.hpp"

namespace weft::detail {

void abort_narrow_index(std::size_t count, std::size_t largest) {
  const std::string_view job = this_job::name();
  abort_with(Misuse::no_value,
             {"A loop", job.empty() ? "" : " in job \"", job, job.empty() ? "" : "\"", " has ",
              std::to_string(count), " items, but its body's index cannot count past ",
              std::to_string(largest), ". Make that parameter a std::size_t."});
}

}  // namespace weft::detail
