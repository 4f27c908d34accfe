// Runs the checks, as they are or with one memory order weakened.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "check.hpp"
#include "platform/stack.hpp"

namespace model {
namespace {

constexpr const char* usage = R"(usage: weft_model [OPTION...] [PREFIX...]
Runs the checks whose names start with a PREFIX, or all.
  --trace    print each step of the run that fails
  --long     make 30 times as many random runs
  --sites    make a few runs only, and print each ordered operation that they reach
  --weaken FILE LINE COLUMN ACCESS ORDER
             run that operation, as --sites prints it, with another order
)";

using Names = std::array<std::string_view, 6>;
constexpr Names access_names{"load", "store", "update", "failed-update", "fence"};
constexpr Names order_names{"relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"};

struct Registered {
  std::string_view name;
  Search how;
  void (*body)();
};

std::vector<Registered>& all_checks() {
  static std::vector<Registered> checks;
  return checks;
}

struct Weakening {
  std::string_view file;
  unsigned long line = 0;
  unsigned long column = 0;
  Access access = Access::load;
  Order order = Order::relaxed;
};

struct Options {
  bool traced = false;
  bool lists_sites = false;
  unsigned percent_of_runs = 100;
  Weakening weakening;
  std::vector<std::string_view> prefixes;
} options;

std::string_view present_check;

[[noreturn]] void exit_with_usage() {
  std::fputs(usage, stderr);
  std::exit(2);
}

template <class Enum>
Enum parse_name(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) exit_with_usage();
  return static_cast<Enum>(found - names.begin());
}

void parse_options(std::span<char*> words) {
  for (; !words.empty(); words = words.subspan(1)) {
    const std::string_view word = words[0];
    if (word == "--trace") {
      options.traced = true;
    } else if (word == "--sites") {
      options.lists_sites = true;
      options.percent_of_runs = 10;
    } else if (word == "--long") {
      options.percent_of_runs = 3'000;
    } else if (word == "--weaken" && words.size() > 5) {
      options.weakening = {words[1], std::strtoul(words[2], nullptr, 10), std::strtoul(words[3], nullptr, 10),
                           parse_name<Access>(access_names, words[4]),
                           parse_name<Order>(order_names, words[5])};
      words = words.subspan(5);
    } else if (word.starts_with('-')) {
      exit_with_usage();
    } else {
      options.prefixes.push_back(word);
    }
  }
}

void print_site_once(Site site, Access access, Order order) {
  static std::set<std::tuple<const char*, const char*, unsigned, unsigned, Access>> printed;
  if (!printed.emplace(present_check.data(), site.file_name(), site.line(), site.column(), access).second)
    return;
  std::printf("site\t%s\t%s\t%u\t%u\t%s\t%s\t%s\n", std::string(present_check).c_str(), site.file_name(),
              site.line(), site.column(), std::string(access_names[static_cast<std::size_t>(access)]).c_str(),
              std::string(order_names[static_cast<std::size_t>(order)]).c_str(), site.function_name());
}

void run_or_exit(const Registered& check, Search how) {
  present_check = check.name;
  const Result result = search(check.body, how, options.traced);
  const std::string kind =
      how.preemptions != 0 ? "all with " + std::to_string(how.preemptions) + " preemptions" : "random";
  std::printf("%s\t%s\t%llu runs, %s\n", std::string(check.name).c_str(),
              result.failure.empty() ? "ok" : result.failure.c_str(),
              static_cast<unsigned long long>(result.runs), kind.c_str());
  std::fflush(stdout);
  if (!result.failure.empty()) std::_Exit(1);
}

}  // namespace

Check::Check(std::string_view name, Search how, void (*body)()) { all_checks().push_back({name, how, body}); }

Order order_at(Site site, Access access, Order written) {
  if (written == Order::relaxed) return written;
  if (options.lists_sites) print_site_once(site, access, written);
  const Weakening& chosen = options.weakening;
  const bool is_chosen = site.line() == chosen.line && site.column() == chosen.column &&
                         access == chosen.access && site.file_name() == chosen.file;
  return is_chosen ? chosen.order : written;
}

}  // namespace model

int main(int count, char** words) {
  using namespace model;
  parse_options({words + 1, words + count});
  for (const char* const variable : {"WEFT_WORKERS", "WEFT_SHUFFLE"}) unsetenv(variable);
  // Each run makes a scheduler, whose memory should not go back to the OS every time.
  for (const int threshold : {M_MMAP_THRESHOLD, M_TRIM_THRESHOLD}) mallopt(threshold, 16 << 20);
  weft::detail::platform::recycle_stacks(true);
  bool ran_any = false;
  for (const Registered& check : all_checks()) {
    const auto selects = [&](std::string_view prefix) { return check.name.starts_with(prefix); };
    if (!options.prefixes.empty() && std::ranges::none_of(options.prefixes, selects)) continue;
    ran_any = true;
    run_or_exit(check, {.random_runs = check.how.random_runs / 100 * options.percent_of_runs});
    if (check.how.preemptions != 0 && !options.lists_sites) run_or_exit(check, check.how);
  }
  if (!ran_any) exit_with_usage();
}
