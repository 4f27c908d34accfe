// Numbers and users' names as text, the same in every locale.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>

#include "inspect/text/quantities.hpp"

namespace weft::detail::profiling {

/// Compiles to far less than a chain of `+`.
std::string concat(std::initializer_list<std::string_view> parts);
std::string number_text(std::int64_t number);
/// "20 ns", "1.50 us", "16.7 ms", "2.00 s".
std::string duration_text(Nanos time);
/// "1 frame", "2 frames".
std::string count_text(std::int64_t count, std::string_view noun);
/// Valid UTF-8 on one line, with nothing that a terminal would act on.
std::string printable(std::string_view name);
/// The same, in quotes.
std::string quoted_name(std::string_view name);

/// Written as a JSON string that is also safe inside an HTML script element. Bad UTF-8 becomes U+FFFD.
struct Quoted {
  std::string_view text;
};

/// Written as a number of microseconds, exactly.
struct Micros {
  Nanos time;
};

/// Buffers text for a stream, bypassing its locale, width and flags.
class JsonWriter {
 public:
  explicit JsonWriter(std::ostream& out) : out_(&out) {}

  JsonWriter& operator<<(std::string_view syntax);
  JsonWriter& operator<<(Quoted string);
  JsonWriter& operator<<(Micros micros);
  JsonWriter& operator<<(std::int64_t number);

  /// Must come last. It is not left to a destructor because the stream may throw.
  void flush();

 private:
  std::ostream* out_;
  std::string buffer_;
};

}  // namespace weft::detail::profiling
