#include "shell/response.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "core/text.hpp"

namespace ttlsim {
namespace {

std::string quoted_bytes(std::string_view bytes) {
    constexpr std::string_view escaped = "\\\"\n\r\t\a\b";
    constexpr std::string_view letters = "\\\"nrtab";
    std::string text = "\"";
    for (const char byte : bytes) {
        if (const std::size_t known = escaped.find(byte); known != std::string_view::npos) {
            text += {'\\', letters[known]};
        } else if (byte >= ' ' && byte <= '~') {
            text += byte;
        } else {
            text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
        }
    }
    return text + '"';
}

}  // namespace

std::string render(const Response& response, std::size_t indent) {
    switch (response.kind) {
        case Response::Kind::nil: return "(nil)\n";
        case Response::Kind::status: return response.text + '\n';
        case Response::Kind::error: return "(error) " + printable(response.text) + '\n';
        case Response::Kind::integer: return "(integer) " + response.text + '\n';
        case Response::Kind::bulk: return quoted_bytes(response.text) + '\n';
        case Response::Kind::report: return response.text;
        case Response::Kind::array: break;
    }
    if (response.items.empty()) return "(empty array)\n";
    const std::size_t digits = std::to_string(response.items.size()).size();
    std::string text;
    for (std::size_t i = 0; i < response.items.size(); ++i) {
        text += fmt::format("{:>{}}) {}", i + 1, i == 0 ? digits : indent + digits,
                            render(response.items[i], indent + digits + 2));
    }
    return text;
}

Response Response::error(std::string text) {
    std::ranges::replace_if(
        text, [](char byte) { return byte == '\r' || byte == '\n'; }, ' ');
    return {Kind::error, std::move(text)};
}

}  // namespace ttlsim
