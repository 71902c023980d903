// The commands that ask about the server or change its settings.
#include <algorithm>
#include <set>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "command/glob.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "shell/answers.hpp"

namespace ttlsim {
namespace {

Response ping(const Call& call, NamedServer& server) {
    server.console().call({.op = Op::ping});
    if (call.arguments.empty()) return {Response::Kind::status, "PONG"};
    return Response::bulk(std::string(call.arguments[0]));
}

Response select_database(const Call& call, NamedServer& server) {
    const Settings& settings = server.settings();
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

/// The text of INFO, with the fields that the model has. No `sections` means all of them.
std::string info_report(const Server& server, const Settings& settings, Words sections) {
    const auto is_asked = [&](std::string_view title) {
        return std::ranges::any_of(sections, [&](std::string_view word) { return boost::iequals(word, title); });
    };
    const bool wants_all = sections.empty() || is_asked("all") || is_asked("default") || is_asked("everything");
    std::string text;
    bool is_shown = false;
    const auto section = [&](std::string_view title) {
        is_shown = wants_all || is_asked(title);
        if (is_shown) text += fmt::format("{}# {}\n", text.empty() ? "" : "\n", title);
    };
    const auto field = [&](std::string_view name, const auto& value) {
        if (is_shown) text += fmt::format("{}:{}\n", name, value);
    };
    const Keyspace& keyspace = server.state().keyspace;
    const Counters& counters = server.state().counters;
    const Version& version = *settings.version;
    const bool is_redis = version.family == Family::redis;

    section("Server");
    field(is_redis ? "redis_version" : "valkey_version",
          fmt::format("{}.{}.0", version.release / 100, version.release % 100));
    field("uptime_in_seconds", (server.now() - run_start) / std::chrono::seconds{1});
    field("hz", server.hz());
    field("configured_hz", settings.hz);

    section("Memory");
    field("used_memory", keyspace.memory.used());
    if (settings.predicts_rss()) field("used_memory_rss", server.process().last().rss());
    field("used_memory_peak", counters.peak_used_memory);
    field("maxmemory", settings.maxmemory);
    field("maxmemory_policy", settings.policy.name);

    section("Stats");
    field("expired_keys", counters.expired());
    field(is_redis ? "expired_subkeys" : "expired_fields", counters.expired_fields);
    field("expired_stale_perc", fmt::format("{:.2f}", server.stale_percent()));
    field("expired_time_cap_reached_count", counters.capped_cycles);
    field("expire_cycle_cpu_milliseconds", counters.expiry_time / Millis{1});
    field("evicted_keys", counters.evicted());
    field("keyspace_hits", counters.hits);
    field("keyspace_misses", counters.misses);

    // What no real server can tell.
    section("Model");
    field("dead_keys", keyspace.ledger.total().dead.keys);
    field("dead_fields", keyspace.ledger.total().dead_fields);
    field("expired_lazy", counters.expired_lazy);
    field("expired_active", counters.expired_active);
    field("evicted_dead", counters.evicted_dead);
    field("evicted_live", counters.evicted_live);

    section("Keyspace");
    for (const Database* database : keyspace.databases()) {
        const std::int64_t keys = database->size(KeySet::all_keys);
        if (keys == 0) continue;
        field(fmt::format("db{}", database->index()),
              fmt::format("keys={},expires={},avg_ttl=0", keys, database->size(KeySet::ttl_keys)));
    }
    return text;
}

Response info(const Call& call, NamedServer& server) {
    if (call.arguments.size() > 1 && !call.dialect.has({700})) refuse_syntax();
    server.console().call({.op = Op::info});
    return {Response::Kind::report, info_report(server.console().server(), server.settings(), call.arguments)};
}

bool is_directive(const Setting& setting, const Version& version) {
    return setting.origin == Setting::Origin::config && setting.known_to(version);
}

Response config_get(NamedServer& server, Words patterns) {
    const Settings& settings = server.settings();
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
    Settings settings = server.settings();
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
    server.configure(settings);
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
    Settings settings = server.settings();
    settings.active_expire = integer_argument(call.arguments[1]) != 0;
    server.configure(settings);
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
