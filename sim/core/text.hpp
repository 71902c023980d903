#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digits.hpp"

// Users' text stays text, wherever it goes.
namespace ttlsim {

/// For a terminal: control characters, marks that reorder text, and bytes that are not UTF-8 become escapes.
std::string printable(std::string_view text);

/// For CSV: printable, quoted where needed, and with an apostrophe before what a spreadsheet would run as a formula.
std::string csv_field(std::string_view text);

/// For a command to paste into a shell: one printable word, quoted only where needed.
std::string shell_word(std::string_view text);

/// The columns that UTF-8 text takes in a terminal, at one a code point.
std::size_t text_width(std::string_view text);

/// UTF-8 text of at most `width` columns, which ends in an ellipsis if it was cut.
std::string shorten(std::string_view text, std::size_t width);

/// Up to the first full stop that ends a sentence, which is left off.
std::string_view first_sentence(std::string_view text);

/// Breaks text at spaces into lines of at most `width` columns, each with its newline. The first line starts with
/// `lead`, and the others with as many spaces.
std::string wrap(std::string_view text, std::size_t width, std::string_view lead = "");

constexpr bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

constexpr std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

/// The number that is the whole of `text`.
template <typename Number>
std::optional<Number> to_number(std::string_view text) {
    Number number{};
    const auto [end, error] = read_number(text, number);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return number;
}

/// Whether a server stores `text` as a 64-bit integer: no sign but minus, no padding, no leading zero.
inline bool is_canonical_integer(std::string_view text) {
    const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
    if (digits.empty() || digits.front() < '1' || digits.front() > '9') return text == "0";
    return to_number<std::int64_t>(text).has_value();
}

std::string lower_case(std::string_view text);

/// The trimmed lines of `text`, blank ones included, however they end.
std::vector<std::string_view> split_lines(std::string_view text);

/// The start of `text` in quotes, for a message, with all but printable ASCII escaped.
std::string excerpt(std::string_view text);

}  // namespace ttlsim
