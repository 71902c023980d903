// The commands that work on keys and TTLs, whatever the value.
#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "io/text.hpp"
#include "shell/command.hpp"
#include "shell/glob.hpp"

namespace ttlsim {
namespace {

template <Op Kind>
Response count_found(const Call& call) {
    return Response::integer(
        std::ranges::count_if(call.arguments, [&](std::string_view key) { return call.server.finds(Kind, key); }));
}

Response type(const Call& call) {
    return {Response::Kind::status, call.server.finds(Op::exists, call.arguments[0]) ? "string" : "none"};
}

/// The TTL family: a time rounded to the nearest `MillisPerUnit`, or a negative code.
template <std::int64_t (NamedServer::*Ask)(std::string_view), int MillisPerUnit>
Response report_time(const Call& call) {
    const std::int64_t millis = (call.server.*Ask)(call.arguments[0]);
    if (millis < 0) return Response::integer(millis);
    return Response::integer(millis / MillisPerUnit + (2 * (millis % MillisPerUnit) >= MillisPerUnit ? 1 : 0));
}

Conditions expire_conditions(const Call& call) {
    if (call.arguments.size() > 2 && !call.has({700})) call.refuse_count();
    Conditions only_if;
    for (const std::string_view word : call.arguments.subspan(2)) {
        const std::string option = lower_case(word);
        if (option == "nx") {
            only_if.nx = true;
        } else if (option == "xx") {
            only_if.xx = true;
        } else if (option == "gt") {
            only_if.gt = true;
        } else if (option == "lt") {
            only_if.lt = true;
        } else {
            throw ErrorReply(fmt::format("ERR Unsupported option {}", word));
        }
    }
    if (only_if.nx && (only_if.xx || only_if.gt || only_if.lt)) {
        throw ErrorReply("ERR NX and XX, GT or LT options at the same time are not compatible");
    }
    if (only_if.gt && only_if.lt) throw ErrorReply("ERR GT and LT options at the same time are not compatible");
    return only_if;
}

template <const TimeForm& Form>
Response expire(const Call& call) {
    const Conditions only_if = expire_conditions(call);
    return Response::integer(call.server.expire(call.arguments[0], call.time(call.arguments[1], Form), only_if));
}

Response persist(const Call& call) {
    return Response::integer(call.server.expire(call.arguments[0], {TtlEffect::clear}));
}

Response names_response(const std::vector<std::string>& names) {
    std::vector<Response> items(names.size());
    std::ranges::transform(names, items.begin(), Response::bulk);
    return Response::array(std::move(items));
}

Response keys(const Call& call) {
    const auto matches = [&](std::string_view name) { return glob_matches(call.arguments[0], name); };
    return names_response(call.server.list(Op::keys, matches).names);
}

struct ScanOptions {
    std::string_view pattern = "*";
    std::uint64_t count = 10;
    bool wants_strings = true;  ///< the only type that the shell stores
};

bool is_string_type(const Call& call, std::string_view word) {
    constexpr auto types = std::to_array<std::string_view>({"string", "list", "set", "zset", "hash", "stream"});
    const std::string type = lower_case(word);
    if (call.server.version().scan_filters_type_first && std::ranges::count(types, type) == 0) {
        throw ErrorReply(fmt::format("ERR unknown type name '{}'", word));
    }
    return type == "string";
}

ScanOptions scan_options(const Call& call) {
    ScanOptions options;
    for (auto rest = call.arguments.subspan(1); !rest.empty(); rest = rest.subspan(2)) {
        if (rest.size() < 2) refuse_syntax();
        const std::string option = lower_case(rest[0]);
        if (option == "match") {
            options.pattern = rest[1];
        } else if (option == "count" && integer_argument(rest[1]) > 0) {
            options.count = static_cast<std::uint64_t>(std::min<std::int64_t>(integer_argument(rest[1]), INT_MAX));
        } else if (option == "type" && call.has({600})) {
            options.wants_strings = is_string_type(call, rest[1]);
        } else {
            refuse_syntax();
        }
    }
    return options;
}

Response scan(const Call& call) {
    const std::optional<std::uint64_t> cursor = to_number<std::uint64_t>(call.arguments[0]);
    if (!cursor) throw ErrorReply("ERR invalid cursor");
    const ScanOptions options = scan_options(call);
    const bool visits = options.wants_strings || !call.server.version().scan_filters_type_first;
    const auto matches = [&](std::string_view name) { return visits && glob_matches(options.pattern, name); };
    NamedServer::Page page = call.server.list(Op::scan, matches, *cursor, options.count);
    if (!options.wants_strings) page.names.clear();
    return Response::array({Response::bulk(std::to_string(page.cursor)), names_response(page.names)});
}

Response randomkey(const Call& call) {
    return Response::bulk(call.server.random_key());
}

constexpr std::size_t any = ShellCommand::any;

constexpr auto key_command_rows = std::to_array<ShellCommand>({
    {"exists", "key...", 1, any, count_found<Op::exists>},
    {"type", "key", 1, 1, type},
    {"del", "key...", 1, any, count_found<Op::del>},
    {"unlink", "key...", 1, any, count_found<Op::unlink>},
    {"ttl", "key", 1, 1, report_time<&NamedServer::pttl, 1000>},
    {"pttl", "key", 1, 1, report_time<&NamedServer::pttl, 1>},
    {"expiretime", "key", 1, 1, report_time<&NamedServer::pexpiretime, 1000>, {700}},
    {"pexpiretime", "key", 1, 1, report_time<&NamedServer::pexpiretime, 1>, {700}},
    {"expire", "key seconds [NX|XX|GT|LT]", 2, any, expire<seconds_from_now>},
    {"pexpire", "key milliseconds [NX|XX|GT|LT]", 2, any, expire<millis_from_now>},
    {"expireat", "key unix-seconds [NX|XX|GT|LT]", 2, any, expire<unix_seconds>},
    {"pexpireat", "key unix-milliseconds [NX|XX|GT|LT]", 2, any, expire<unix_millis>},
    {"persist", "key", 1, 1, persist},
    {"scan", "cursor [MATCH pattern] [COUNT count] [TYPE type]", 1, any, scan},
    {"keys", "pattern", 1, 1, keys},
    {"randomkey", "", 0, 0, randomkey},
});

}  // namespace

std::span<const ShellCommand> key_commands() {
    return key_command_rows;
}

}  // namespace ttlsim
