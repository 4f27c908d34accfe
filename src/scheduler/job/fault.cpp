#include "scheduler/job/fault.hpp"

#include <utility>

#include "base/report.hpp"

namespace weft::detail {
namespace {

void destroy_fault(Counted& counted) {
  const auto* const fault = static_cast<Fault*>(&counted);
  if (!fault->seen) {
    warn(Misuse::lost_failure,
         {fault->source, " failed, and nobody looked: ", fault->text,
          ". Wait for it, or for something that depends on it, or ask for its outcome."});
  }
  delete fault;
}

}  // namespace

Fault::Fault(std::string where, std::string_view why, std::exception_ptr thrown)
    : Counted(destroy_fault), source(std::move(where)), text(why), exception(std::move(thrown)) {}

FaultRef make_fault(std::string source, std::string_view text, std::exception_ptr exception) {
  return FaultRef::adopt(new Fault(std::move(source), text, std::move(exception)));
}

void report_lost_failures(Occasion) {}

std::string text_of(const Fault* fault) {
  mark_seen(fault);
  return fault != nullptr ? fault->text : std::string();
}

std::exception_ptr exception_of(const Fault* fault) {
  mark_seen(fault);
  return fault != nullptr ? fault->exception : nullptr;
}

}  // namespace weft::detail
