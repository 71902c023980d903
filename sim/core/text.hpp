#pragma once

#include <cstddef>
#include <string>
#include <string_view>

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

}  // namespace ttlsim
