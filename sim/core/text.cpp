#include "core/text.hpp"

#include <algorithm>
#include <cctype>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace ttlsim {
namespace {

namespace utf = boost::locale::utf;

bool is_control(utf::code_point point) {
    const bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || reorders;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string shown;
    for (auto next = text.begin(); next != text.end();) {
        const auto start = next;
        const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
        if (point == utf::illegal || point == utf::incomplete) {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
            next = start + 1;
        } else if (is_control(point)) {
            shown += point < 0x80 ? fmt::format("\\x{:02x}", point) : fmt::format("\\u{:04x}", point);
        } else {
            shown.append(start, next);
        }
    }
    return shown;
}

std::string csv_field(std::string_view text) {
    const bool formula = text.find_first_of("=+-@") == 0 && text.find_first_not_of("0123456789.", 1) != text.npos;
    std::string field = (formula ? "'" : "") + printable(text);
    if (field.find_first_of(",;\"") == std::string::npos) return field;
    return fmt::format("\"{}\"", boost::replace_all_copy(field, "\"", "\"\""));
}

std::string shell_word(std::string_view text) {
    constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
    if (printable(text) != text) {
        std::string escaped;
        for (const char byte : text) {
            const bool is_plain = plain.find(byte) != std::string_view::npos;
            escaped += is_plain ? std::string(1, byte) : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
        }
        return fmt::format("$'{}'", escaped);
    }
    return fmt::format("'{}'", boost::replace_all_copy(std::string(text), "'", "'\\''"));
}

std::size_t text_width(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, utf::utf_traits<char>::is_lead));
}

std::string shorten(std::string_view text, std::size_t width) {
    if (text_width(text) <= width) return std::string(text);
    auto end = text.begin();
    for (std::size_t column = 1; column < width; ++column) utf::utf_traits<char>::decode(end, text.end());
    return std::string(text.begin(), end) + "…";
}

std::string_view first_sentence(std::string_view text) {
    text = text.substr(0, std::min(text.find(". "), text.find('\n')));
    return text.substr(0, text.find_last_not_of('.') + 1);
}

std::string wrap(std::string_view text, std::size_t width, std::string_view lead) {
    const std::size_t indent = text_width(lead);
    std::string lines(lead);
    std::size_t column = indent;
    while (!text.empty()) {
        const std::string_view word = text.substr(0, text.find(' '));
        text.remove_prefix(std::min(word.size() + 1, text.size()));
        if (column > indent && column + 1 + text_width(word) > width) {
            lines.append("\n").append(indent, ' ');
            column = indent;
        } else if (column > indent) {
            lines += ' ';
            ++column;
        }
        lines += word;
        column += text_width(word);
    }
    return lines + '\n';
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& byte : lower) byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
    return lower;
}

std::vector<std::string_view> split_lines(std::string_view text) {
    const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find(line_end));
        lines.push_back(trim(line));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return lines;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 40;
    std::string shown;
    for (const char byte : text.substr(0, longest)) {
        const bool printable = byte >= ' ' && byte <= '~';
        shown += printable ? std::string(1, byte) : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    return fmt::format("\"{}{}\"", shown, text.size() > longest ? "..." : "");
}

}  // namespace ttlsim
