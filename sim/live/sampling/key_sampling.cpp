#include "live/sampling/key_sampling.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include <fmt/core.h>

#include "core/error.hpp"
#include "scenario/limits.hpp"
#include "scenario/vocabulary.hpp"

namespace ttlsim {
namespace {

using Command = RemoteServer::Command;
using Names = std::vector<std::string_view>;

/// Keys in one round trip: a fraction of a millisecond of the server's time.
constexpr std::uint64_t batch_keys = 100;

Info read_info(RemoteServer& server) {
    WireReply reply = server.call({"INFO", "all"});
    if (error_code_of(*reply) == "NOAUTH")
        server.fail("wants a password: set REDISCLI_AUTH, and name any user as in redis://USER@HOST");
    if (reply->type != REDIS_REPLY_STRING) server.fail(fmt::format("does not allow INFO ({})", error_code_of(*reply)));
    return parse_info(text_of(*reply), server.address());
}

/// Asks by name, so that no password is sent back.
std::vector<Directive> read_config(RemoteServer& server) {
    std::vector<Directive> directives;
    for (const Setting& setting : settings_table()) {
        if (setting.origin != Setting::Origin::config) continue;
        const WireReply reply = server.call({"CONFIG", "GET", setting.name});
        if (reply->type != REDIS_REPLY_ARRAY) break;
        if (reply->elements == 2 && reply->element[1]->type == REDIS_REPLY_STRING) {
            directives.push_back(
                {std::string(setting.name), std::string(text_of(*reply->element[1])), server.address()});
        }
    }
    return directives;
}

std::optional<Millis> clock_in(const Info& info) {
    const std::optional<double> micros = info.number("server_time_usec");
    return micros ? std::optional(Millis{static_cast<std::int64_t>(*micros) / 1000}) : std::nullopt;
}

ValueType type_named(std::string_view name) {
    const auto* found = std::ranges::find(vocabulary::types, name);
    return found == vocabulary::types.end() ? ValueType::hash
                                            : static_cast<ValueType>(found - vocabulary::types.begin());
}

class KeySampling {
public:
    KeySampling(RemoteServer& server, const SamplingBounds& bounds, const Progress& progress)
        : server_(server), bounds_(bounds), progress_(progress) {
        sample_.config = read_config(server);
        sample_.info = read_info(server);
        server_start_ = clock_in(sample_.info);
    }

    ServerSample run() && {
        start_ = WallClock::now();
        const auto all_keys = static_cast<double>(sample_.info.dbsize());
        for (const auto& [db, database] : sample_.info.databases) {
            if (bounds_.keys == 0 || database.keys == 0) continue;
            const double share = static_cast<double>(bounds_.keys) * static_cast<double>(database.keys) / all_keys;
            sample_database(db, static_cast<std::uint64_t>(std::ceil(share)));
        }
        if (sample_.config.empty()) assume("CONFIG GET is not allowed, so settings come from INFO.");
        if (bounds_.keys > 0) explain();
        return std::move(sample_);
    }

private:
    void assume(std::string sentence) {
        if (std::ranges::count(sample_.assumptions, sentence) == 0) sample_.assumptions.push_back(std::move(sentence));
    }

    void note_denial(std::string_view command, const redisReply& reply) {
        assume(fmt::format("{} is refused ({}), so INFO stands in for what it would tell.", command,
                           error_code_of(reply)));
    }

    void explain() {
        assume(
            fmt::format("The {} keys that were sampled stand for all {}, and keys that are dead but not yet reclaimed "
                        "count as live.",
                        sampled_, sample_.info.dbsize()));
        if (has_collections_)
            assume(fmt::format("A collection has one element for every {} bytes.", bytes_per_element));
        if (!server_start_) assume("The server does not show its clock, so a cliff is blurred by the round trip.");
    }

    /// SCAN goes in the order of the keys' hashes, so the first that it finds are a fair sample.
    void sample_database(DbIndex db, std::uint64_t quota) {
        if (db != 0) {
            const WireReply selected = server_.call({"SELECT", std::to_string(db)});
            if (selected->type == REDIS_REPLY_ERROR) return note_denial("SELECT", *selected);
        }
        // A sparse table gives few keys for a call, so calls are bounded too.
        std::uint64_t calls_left = 10 + 4 * quota / batch_keys;
        std::string cursor = "0";
        do {
            const std::uint64_t count = std::min(batch_keys, quota);
            const WireReply page = server_.call({"SCAN", cursor, "COUNT", std::to_string(count)});
            if (page->type != REDIS_REPLY_ARRAY || page->elements != 2) return note_denial("SCAN", *page);
            cursor = text_of(*page->element[0]);
            Names names;
            for (const redisReply* name : std::span(page->element[1]->element, page->element[1]->elements))
                names.push_back(text_of(*name));
            names.resize(std::min<std::uint64_t>(names.size(), quota));
            if (!names.empty()) examine(db, names);
            quota -= names.size();
            if (cursor != "0") pace(std::max<std::uint64_t>(names.size(), count));
        } while (cursor != "0" && quota > 0 && --calls_left > 0);
    }

    void pace(std::uint64_t keys) {
        progress_(std::min(
            static_cast<double>(sampled_) / static_cast<double>(std::min(bounds_.keys, sample_.info.dbsize())), 1.0));
        std::this_thread::sleep_until(
            last_pause_ + from_seconds(static_cast<double>(keys) / static_cast<double>(bounds_.keys_per_second)));
        last_pause_ = WallClock::now();
    }

    std::vector<WireReply> ask_each(const Command& start, const Names& names,
                                    const std::optional<Command>& around = {}) {
        std::vector<Command> commands(names.size(), start);
        for (std::size_t at = 0; at < names.size(); ++at) commands[at].push_back(names[at]);
        if (around) {
            commands.insert(commands.begin(), *around);
            commands.push_back(*around);
        }
        return server_.call_all(commands);
    }

    /// The replies to PTTL, and the time that they count from. The server's clock is read before and after them; when
    /// both readings agree, every deadline is exact, and a cliff stays on its millisecond.
    std::pair<std::vector<WireReply>, Deadline> ask_ttls(const Names& names) {
        if (!server_start_)
            return {ask_each({"PTTL"}, names), Deadline{std::chrono::floor<Millis>(WallClock::now() - start_)}};
        const auto clock_of = [&](const WireReply& reply) {
            if (reply->type != REDIS_REPLY_STRING)
                server_.fail(fmt::format("has stopped answering INFO ({})", error_code_of(*reply)));
            return clock_in(parse_info(text_of(*reply), server_.address())).value_or(*server_start_);
        };
        for (int attempts_left = 4;; --attempts_left) {
            std::vector<WireReply> replies = ask_each({"PTTL"}, names, Command{"INFO", "server"});
            const Millis before = clock_of(replies.front());
            if (before != clock_of(replies.back()) && attempts_left > 0) continue;
            replies.erase(replies.begin());
            return {std::move(replies), Deadline{before - *server_start_}};
        }
    }

    void examine(DbIndex db, const Names& names) {
        const std::vector<WireReply> types = ask_each({"TYPE"}, names);
        const std::vector<WireReply> sizes =
            sample_.knows_sizes ? ask_each({"MEMORY", "USAGE"}, names) : std::vector<WireReply>{};
        const auto [ttls, now] = ask_ttls(names);
        for (std::size_t at = 0; at < names.size(); ++at) {
            const redisReply& ttl = *ttls[at];
            if (ttl.type != REDIS_REPLY_INTEGER) {
                note_denial("PTTL", ttl);
                continue;
            }
            constexpr long long gone = -2;
            if (ttl.integer <= gone || (sample_.knows_sizes && sizes[at]->type == REDIS_REPLY_NIL)) continue;

            KeyFacts key{.db = db, .name = names[at], .key_bytes = std::ssize(names[at]), .footprint = unknown_size};
            if (types[at]->type == REDIS_REPLY_STATUS) key.type = type_named(text_of(*types[at]));
            if (sample_.knows_sizes && sizes[at]->type != REDIS_REPLY_INTEGER) {
                sample_.knows_sizes = false;
                note_denial("MEMORY USAGE", *sizes[at]);
            }
            if (sample_.knows_sizes) key.footprint = std::clamp<Bytes>(sizes[at]->integer, 1, limits::bytes_per_key);
            if (key.type != ValueType::string) {
                key.elements = static_cast<std::uint64_t>(key.footprint / bytes_per_element);
                has_collections_ = true;
            }
            if (ttl.integer >= 0)
                key.deadline = std::max(now, Deadline{}) +
                               std::min(Millis{ttl.integer}, DeadlineSketch::horizon.time_since_epoch());
            sample_.keys.add(key);
            ++sampled_;
        }
    }

    static constexpr Bytes bytes_per_element = 64;
    static constexpr Bytes unknown_size = 160;

    RemoteServer& server_;
    SamplingBounds bounds_;
    const Progress& progress_;
    ServerSample sample_;
    std::optional<Millis> server_start_;
    WallClock::time_point start_;
    WallClock::time_point last_pause_ = WallClock::now();
    std::uint64_t sampled_ = 0;
    bool has_collections_ = false;
};

}  // namespace

ServerSample sample_server(RemoteServer& server, const SamplingBounds& bounds, const Progress& progress) {
    return KeySampling(server, bounds, progress).run();
}

}  // namespace ttlsim
