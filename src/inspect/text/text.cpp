#include "inspect/text/text.hpp"

#include <array>
#include <ostream>

namespace weft::detail::profiling {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

struct Character {
  char32_t code = replacement_character;
  std::string_view bytes = "\xEF\xBF\xBD";
};

// Takes one character off the front; or one byte, if that does not start well-formed UTF-8.
Character take_character(std::string_view& text) {
  const std::string_view all = text;
  const auto byte = [&](std::size_t index) -> char32_t { return static_cast<unsigned char>(all[index]); };
  text.remove_prefix(1);
  if (byte(0) < 0x80) return {byte(0), all.substr(0, 1)};

  const std::size_t length = 2U + (byte(0) >= 0xE0 ? 1U : 0U) + (byte(0) >= 0xF0 ? 1U : 0U);
  if (byte(0) < 0xC0 || byte(0) > 0xF4 || all.size() < length) return {};
  char32_t code = byte(0) & (0x7FU >> length);
  for (std::size_t index = 1; index < length; ++index) {
    if ((byte(index) & 0xC0U) != 0x80) return {};
    code = (code << 6U) | (byte(index) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> smallest_of_length{0, 0, 0x80, 0x800, 0x10000};
  if (code < smallest_of_length.at(length) || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    return {};
  }
  text.remove_prefix(length - 1);
  return {code, all.substr(0, length)};
}

bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x2028 || code == 0x2029;
}

void append_escape(std::string& out, char32_t code) {
  if (code == '\n') {
    out += "\\n";
    return;
  }
  constexpr std::string_view digits = "0123456789abcdef";
  out += "\\u";
  for (const unsigned shift : {12U, 8U, 4U, 0U}) out += digits[(code >> shift) & 0xFU];
}

// `scaled` over ten to the power of `decimals`.
std::string decimal_text(Nanos scaled, std::size_t decimals) {
  std::string text = number_text(scaled < 0 ? -scaled : scaled);
  if (text.size() <= decimals) text.insert(0, decimals + 1 - text.size(), '0');
  if (decimals > 0) text.insert(text.size() - decimals, 1, '.');
  return concat({scaled < 0 ? "-" : "", text});
}

}  // namespace

std::string concat(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

std::string number_text(std::int64_t number) { return std::to_string(number); }

std::string duration_text(Nanos time) {
  if (time < 1'000) return concat({number_text(time), " ns"});
  Nanos last_digit = 10;
  for (const char* unit : {" us", " ms", " s"}) {
    for (const std::size_t decimals : {2U, 1U, 0U}) {
      const Nanos digits = (time + (last_digit / 2)) / last_digit;
      if (digits < 1'000) return concat({decimal_text(digits, decimals), unit});
      last_digit *= 10;
    }
  }
  return concat({number_text(time / 1'000'000'000), " s"});
}

std::string count_text(std::int64_t count, std::string_view noun) {
  return concat({number_text(count), " ", noun, count == 1 ? "" : "s"});
}

std::string printable(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    const Character character = take_character(name);
    if (is_control(character.code)) {
      append_escape(text, character.code);
    } else {
      text += character.bytes;
    }
  }
  return text;
}

std::string quoted_name(std::string_view name) { return concat({"\"", printable(name), "\""}); }

JsonWriter& JsonWriter::operator<<(std::string_view syntax) {
  constexpr std::size_t buffer_size = 65536;
  buffer_ += syntax;
  if (buffer_.size() >= buffer_size) flush();
  return *this;
}

JsonWriter& JsonWriter::operator<<(Quoted string) {
  buffer_ += '"';
  while (!string.text.empty()) {
    const Character character = take_character(string.text);
    // With no '<' left, a name can neither close the report's script element nor open a comment in it.
    if (is_control(character.code) || character.code == '<') {
      append_escape(buffer_, character.code);
      continue;
    }
    if (character.code == '"' || character.code == '\\') buffer_ += '\\';
    buffer_ += character.bytes;
  }
  return *this << "\"";
}

JsonWriter& JsonWriter::operator<<(Micros micros) { return *this << decimal_text(micros.time, 3); }

JsonWriter& JsonWriter::operator<<(std::int64_t number) { return *this << number_text(number); }

void JsonWriter::flush() {
  out_->write(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
  buffer_.clear();
}

}  // namespace weft::detail::profiling
