#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ttlsim {

/// A reply as a client sees it.
struct Response {
    /// A `report` is text that redis-cli prints as it is, such as INFO.
    enum class Kind : std::uint8_t { nil, status, error, integer, bulk, report, array };

    Kind kind = Kind::nil;
    std::string text;
    std::vector<Response> items;

    static Response ok() { return {Kind::status, "OK"}; }
    /// An error is one line.
    static Response error(std::string text);
    static Response integer(std::int64_t value) { return {Kind::integer, std::to_string(value)}; }
    /// Nil if there is no value.
    static Response bulk(std::optional<std::string> value) {
        return value ? Response{Kind::bulk, std::move(*value)} : Response{};
    }
    static Response array(std::vector<Response> items) { return {Kind::array, "", std::move(items)}; }
};

/// As `redis-cli --no-raw` prints it, with a final newline. Lines after the first start at column `indent`.
std::string render(const Response& response, std::size_t indent = 0);

}  // namespace ttlsim
