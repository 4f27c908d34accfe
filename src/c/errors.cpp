#include "c/errors.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "platform/thread_local.hpp"

namespace weft::detail::c {
namespace {

// A pointer, because a shared library has room for only a few words of such storage.
WEFT_THREAD_LOCAL std::string* last_message = nullptr;

WEFT_NOINLINE std::string*& message_of_this_thread() { return *platform::opaque(&last_message); }

void forget_message() { delete std::exchange(message_of_this_thread(), nullptr); }

}  // namespace

weft_status explain(weft_status status, Message why) noexcept {
  catching(
      [&] {
        auto message = std::make_unique<std::string>(join_text(why));
        delete std::exchange(message_of_this_thread(), message.release());
        platform::call_at_thread_exit(forget_message);
      },
      [](const std::exception_ptr&) { forget_message(); });
  return status;
}

weft_status refuse_null(const char* argument) {
  return explain(WEFT_ERROR_ARGUMENT, {"`", argument, "` is NULL."});
}

weft_status refuse_value(const char* argument, long long value, const char* rule) {
  return explain(WEFT_ERROR_ARGUMENT,
                 {"`", argument, "` is ", std::to_string(value), ". It must be ", rule, "."});
}

weft_status status_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::done: return WEFT_OK;
    case Outcome::failed: return WEFT_FAILED;
    case Outcome::cancelled: return WEFT_CANCELLED;
    case Outcome::pending: break;
  }
  return WEFT_PENDING;
}

weft_status give_text(std::string_view text, char*& out) {
  out = new char[text.size() + 1];
  *std::ranges::copy(text, out).out = '\0';
  return WEFT_OK;
}

void put_call_in_message(const char* call) noexcept { explain(WEFT_OK, {call, ": ", weft_last_error()}); }

weft_status explain_exception(const std::exception_ptr& exception) {
  return explain(WEFT_ERROR_SYSTEM, {examine(exception).text});
}

}  // namespace weft::detail::c

const char* weft_last_error() {
  const std::string* const message = weft::detail::c::message_of_this_thread();
  return message != nullptr ? message->c_str() : "";
}

void weft_text_free(char* text) { delete[] text; }
