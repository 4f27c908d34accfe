#include "base/report.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "base/immortal.hpp"

namespace weft {
namespace detail {
namespace {

using Handler = std::function<void(const Diagnostic&)>;

struct DiagnosticRoute {
  std::mutex mutex;
  std::shared_ptr<const Handler> handler;  // Shared, so that it can be replaced while it runs.
  std::atomic<void (*)(const Diagnostic&)> interceptor{nullptr};
};

std::shared_ptr<const Handler> current_handler() {
  auto& route = immortal<DiagnosticRoute>();
  const std::lock_guard lock(route.mutex);
  return route.handler;
}

void deliver(const Diagnostic& diagnostic) {
  if (const auto interceptor = immortal<DiagnosticRoute>().interceptor.load()) {
    interceptor(diagnostic);
  } else if (const auto handler = current_handler()) {
    (*handler)(diagnostic);
  } else {
    std::fprintf(stderr, "weft: %s: %s\n", diagnostic.fatal ? "error" : "warning",
                 diagnostic.message.c_str());
  }
}

}  // namespace

std::string join_text(Message message) {
  std::string text;
  for (const std::string_view piece : message) text += piece;
  return text;
}

void warn(Misuse kind, Message message) { deliver({kind, false, join_text(message)}); }

void abort_with(Misuse kind, Message message) {
  deliver({kind, true, join_text(message)});
  std::abort();
}

std::string named(std::string_view noun, const char* name) {
  if (name == nullptr || *name == '\0') return join_text({"an unnamed ", noun});
  return join_text({noun, " \"", name, "\""});
}

void intercept_diagnostics(void (*interceptor)(const Diagnostic&)) {
  immortal<DiagnosticRoute>().interceptor = interceptor;
}

}  // namespace detail

void set_diagnostic_handler(std::function<void(const Diagnostic&)> handler) {
  auto replacement = handler ? std::make_shared<const detail::Handler>(std::move(handler)) : nullptr;
  auto& route = detail::immortal<detail::DiagnosticRoute>();
  const std::lock_guard lock(route.mutex);
  route.handler.swap(replacement);
}

}  // namespace weft
