// The commands that ask about the server or change its settings.
#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "command/glob.hpp"
#include "core/error.hpp"
#include "io/text.hpp"
#include "shell/answers.hpp"
#include "shell/info_report.hpp"

namespace ttlsim {
namespace {

Response ping(const Call& call, NamedServer& server) {
    server.console().call({.op = Op::ping});
    if (call.arguments.empty()) return {Response::Kind::status, "PONG"};
    return Response::bulk(std::string(call.arguments[0]));
}

Response select_database(const Call& call, NamedServer& server) {
    const Settings& settings = server.console().settings();
    const std::int64_t db = integer_argument(call.arguments[0]);
    if (db < INT_MIN || db > INT_MAX) {
        throw ErrorReply(fmt::format("ERR value is out of range, value must between {} and {}", INT_MIN, INT_MAX));
    }
    if (settings.cluster_enabled && db != 0) throw ErrorReply("ERR SELECT is not allowed in cluster mode");
    if (db < 0 || db >= settings.databases) throw ErrorReply("ERR DB index is out of range");
    server.select(static_cast<DbIndex>(db));
    return Response::ok();
}

Response clock_reading(NamedServer& server) {
    const auto within_milli = std::chrono::floor<std::chrono::microseconds>(server.uptime() % Millis{1});
    const std::int64_t micros = (server.unix_time() + within_milli).count();
    return Response::array(
        {Response::bulk(std::to_string(micros / 1'000'000)), Response::bulk(std::to_string(micros % 1'000'000))});
}

Response info(const Call& call, NamedServer& server) {
    if (call.arguments.size() > 1 && !call.dialect.has({700})) refuse_syntax();
    server.console().call({.op = Op::info});
    return {Response::Kind::report, info_report(server.console(), call.arguments)};
}

bool is_directive(const Setting& setting, const Version& version) {
    return setting.origin == Setting::Origin::config && setting.known_to(version);
}

Response config_get(NamedServer& server, Words patterns) {
    const Settings& settings = server.console().settings();
    std::vector<Response> items;
    for (const Setting& setting : settings_table()) {
        const auto matches = [&](std::string_view pattern) { return glob_matches(lower_case(pattern), setting.name); };
        if (!is_directive(setting, *settings.version) || std::ranges::none_of(patterns, matches)) continue;
        items.push_back(Response::bulk(std::string(setting.name)));
        items.push_back(Response::bulk(setting.get(settings)));
    }
    return Response::array(std::move(items));
}

void assign(Settings& settings, const Setting& setting, std::string_view value) {
    if (!setting.changeable) throw InputError("can't set immutable config");
    // Where a scenario would be refused, the server takes the nearest hz that it can.
    const std::optional<int> hz = setting.name == "hz" ? to_number<int>(value) : std::nullopt;
    setting.set(settings, hz >= 0 ? std::to_string(std::clamp(*hz, 1, 500)) : std::string(value));
}

/// All of the pairs take effect, or none does.
Response config_set(const Call& call, NamedServer& server, Words pairs) {
    if (pairs.size() % 2 != 0) refuse_syntax();
    Settings settings = server.console().settings();
    std::set<std::string> seen;
    for (; !pairs.empty(); pairs = pairs.subspan(2)) {
        const std::string name = lower_case(pairs[0]);
        const auto setting = std::ranges::find(settings_table(), name, &Setting::name);
        if (setting == settings_table().end() || !is_directive(*setting, *settings.version)) {
            throw ErrorReply(
                call.dialect.has({700})
                    ? fmt::format("ERR Unknown option or number of arguments for CONFIG SET - '{}'", pairs[0])
                    : fmt::format("ERR Unsupported CONFIG parameter: {}", pairs[0]));
        }
        try {
            if (!seen.insert(name).second) throw InputError("duplicate parameter");
            assign(settings, *setting, pairs[1]);
        } catch (const InputError& error) {
            throw ErrorReply(
                fmt::format("ERR CONFIG SET failed (possibly related to argument '{}') - {}", pairs[0], error.what()));
        }
    }
    server.console().configure(settings);
    return Response::ok();
}

Response config(const Call& call, NamedServer& server) {
    const std::string action = lower_case(call.arguments[0]);
    if (action != "get" && action != "set") {
        throw ErrorReply(fmt::format("ERR unknown subcommand '{}'. Try CONFIG GET or CONFIG SET.", call.arguments[0]));
    }
    const Words rest = call.arguments.subspan(1);
    const std::size_t needed = action == "get" ? 1 : 2;
    if (rest.size() < needed || (rest.size() > needed && !call.dialect.has({700}))) call.refuse_count(action);
    return action == "get" ? config_get(server, rest) : config_set(call, server, rest);
}

Response debug(const Call& call, NamedServer& server) {
    if (call.arguments.size() != 2 || lower_case(call.arguments[0]) != "set-active-expire") {
        throw ErrorReply(
            fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try DEBUG SET-ACTIVE-EXPIRE 0.",
                        call.arguments[0]));
    }
    Settings settings = server.console().settings();
    settings.active_expire = integer_argument(call.arguments[1]) != 0;
    server.console().configure(settings);
    return Response::ok();
}

}  // namespace

Response answer_about_server(const Call& call, NamedServer& server) {
    if (call.name == "select") return select_database(call, server);
    if (call.name == "dbsize") return Response::integer(server.dbsize());
    if (call.name == "info") return info(call, server);
    if (call.name == "config") return config(call, server);
    if (call.name == "debug") return debug(call, server);
    return call.name == "time" ? clock_reading(server) : ping(call, server);
}

}  // namespace ttlsim
