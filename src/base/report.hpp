// Raising diagnostics. Raise them with no lock held where that can be arranged: the handler is user code.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "weft/diagnostics.hpp"

namespace weft::detail {

using Misuse = Diagnostic::Kind;

/// The pieces of a message, joined out of line so that the paths that might report stay small.
using Message = std::initializer_list<std::string_view>;

std::string join_text(Message message);

void warn(Misuse kind, Message message);
[[noreturn]] void abort_with(Misuse kind, Message message);

/// `noun "name"`, or `an unnamed noun`.
std::string named(std::string_view noun, const char* name);

/// Sends diagnostics here and not to the user's handler, until called with null. It need not return.
void intercept_diagnostics(void (*interceptor)(const Diagnostic&));

}  // namespace weft::detail
