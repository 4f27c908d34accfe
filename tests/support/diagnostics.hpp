// Checks on what weft reports: warnings in this process, fatal diagnostics in a child.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iostream>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>
#include <weft/weft.hpp>

#include "support/scale.hpp"

namespace weft::test {

using Kind = Diagnostic::Kind;
using Words = std::initializer_list<std::string_view>;

inline testing::AssertionResult mentions(std::string_view text, Words words) {
  for (const std::string_view word : words) {
    if (text.find(word) == std::string_view::npos) {
      return testing::AssertionFailure() << "no \"" << word << "\" in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

/// Records diagnostics while it lives, and fails the test for each one that the test did not claim.
class DiagnosticLog {
 public:
  DiagnosticLog() {
    set_diagnostic_handler([this](const Diagnostic& diagnostic) { record(diagnostic); });
  }
  DiagnosticLog(const DiagnosticLog&) = delete;
  DiagnosticLog& operator=(const DiagnosticLog&) = delete;
  ~DiagnosticLog() {
    set_diagnostic_handler({});
    for (const Diagnostic& diagnostic : unclaimed_) {
      ADD_FAILURE() << "unexpected diagnostic: " << diagnostic.message;
    }
  }

  [[nodiscard]] bool has(Kind kind) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::find(unclaimed_, kind, &Diagnostic::kind) != unclaimed_.end();
  }

  /// Claims every diagnostic of this kind so far, and returns their messages.
  std::vector<std::string> claim(Kind kind) {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> messages;
    for (const Diagnostic& diagnostic : unclaimed_) {
      if (diagnostic.kind == kind) {
        messages.push_back(diagnostic.message);
      }
    }
    std::erase_if(unclaimed_, [kind](const Diagnostic& diagnostic) { return diagnostic.kind == kind; });
    return messages;
  }

  /// Claims exactly one warning of this kind, which must mention all the words.
  void expect_one(Kind kind, Words words) {
    const std::vector<std::string> messages = claim(kind);
    ASSERT_EQ(messages.size(), 1U) << testing::PrintToString(messages);
    EXPECT_TRUE(mentions(messages.front(), words));
  }

 private:
  void record(const Diagnostic& diagnostic) {
    // After an abort or a hang the destructor never gets to show these.
    if (diagnostic.fatal || diagnostic.kind == Kind::stall) {
      std::cerr << diagnostic.message << '\n';
    }
    const std::lock_guard lock(mutex_);
    unclaimed_.push_back(diagnostic);
  }

  mutable std::mutex mutex_;
  std::vector<Diagnostic> unclaimed_;
};

/// Expects `action` to kill a child process, whose stderr then matches `pattern`.
inline void expect_death(const char* pattern, const std::function<void()>& action) {
  // An emulator cannot execute its guest again. A bare fork is safe, as no scheduler is running yet.
  GTEST_FLAG_SET(death_test_style, emulated ? "fast" : "threadsafe");
  EXPECT_DEATH(action(), pattern);
}

/// Expects `misuse`, which makes its own scheduler, to abort with this diagnostic mentioning all the words.
inline void expect_fatal(Kind kind, Words words, const std::function<void()>& misuse) {
  expect_death("the expected diagnostic", [&] {
    set_diagnostic_handler([&](const Diagnostic& diagnostic) {
      const bool expected =
          diagnostic.fatal && diagnostic.kind == kind && mentions(diagnostic.message, words);
      std::cerr << (expected ? "the expected diagnostic: " : "another one: ") << diagnostic.message << '\n';
    });
    misuse();
  });
}

#if WEFT_EXCEPTIONS
/// The text of the `Exception` that `action` throws, or "nothing thrown".
template <class Exception = std::exception>
std::string thrown_by(const std::function<void()>& action) {
  try {
    action();
  } catch (const Exception& exception) {
    return exception.what();
  }
  return "nothing thrown";
}
#endif

}  // namespace weft::test
