#include "io/text.hpp"

#include <cctype>

#include <fmt/format.h>

namespace ttlsim {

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
