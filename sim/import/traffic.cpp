#include "import/traffic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/error.hpp"
#include "import/info_interval.hpp"
#include "import/info_keys.hpp"
#include "io/text.hpp"
#include "scenario/limits.hpp"

namespace ttlsim {
namespace {

constexpr double slowest_rate = 0.01;

/// In seconds, on a clock that both dumps have.
double time_between(const Info& before, const Info& after) {
    for (const auto& [field, seconds] : {std::pair{"server_time_usec", 1e-6}, std::pair{"uptime_in_seconds", 1.0}}) {
        if (before.number(field) && after.number(field))
            return (*after.number(field) - *before.number(field)) * seconds;
    }
    throw InputError(fmt::format("{} and {}: rates need uptime_in_seconds in both dumps; save the whole of INFO",
                                 before.source, after.source));
}

class KeyFlow : public InfoInterval {
public:
    KeyFlow(const Info& earlier, const Info& later) : InfoInterval(earlier, later) {
        if (seconds() < 0.1) refuse("the dumps are from the same moment; take them a minute or more apart");
    }

    [[nodiscard]] double seconds() const { return time_between(before, after); }
    [[nodiscard]] double growth(std::string_view counter) const { return rise(counter).value_or(0); }

    /// None without the commandstats of INFO ALL in both dumps.
    [[nodiscard]] std::optional<double> writes() const {
        constexpr auto commands = std::to_array<std::string_view>(
            {"set",    "setex", "psetex", "setnx",   "getset", "mset",  "incr", "incrby", "decr",    "decrby",
             "append", "hset",  "hmset",  "hincrby", "lpush",  "rpush", "sadd", "zadd",   "zincrby", "xadd"});
        const auto has_stats = [](const Info& info) {
            const auto next = info.fields.lower_bound("cmdstat_");
            return next != info.fields.end() && next->first.starts_with("cmdstat_");
        };
        if (!has_stats(before) || !has_stats(after)) return std::nullopt;
        double calls = 0;
        for (const std::string_view command : commands) {
            const std::string field = fmt::format("cmdstat_{}", command);
            calls += after.number(field, "calls").value_or(0) - before.number(field, "calls").value_or(0);
        }
        return calls;
    }

    /// Keys that came into `db`: its growth, and its share of those that expired or were evicted.
    [[nodiscard]] double new_keys(DbIndex db, bool with_ttl) const {
        const bool evicts_any = after.text("maxmemory_policy").value_or("").starts_with("allkeys");
        const auto count_in = [&](const Info& info) {
            const auto found = info.databases.find(db);
            if (found == info.databases.end()) return 0.0;
            return static_cast<double>(with_ttl ? found->second.expires : found->second.keys - found->second.expires);
        };
        const double held = count_in(before) + count_in(after);
        const double expired = with_ttl ? growth("expired_keys") * held / std::max(all_expires_, 1.0) : 0;
        const double evicted = with_ttl || evicts_any ? growth("evicted_keys") * held /
                                                            std::max(evicts_any ? all_keys_ : all_expires_, 1.0)
                                                      : 0;
        return count_in(after) - count_in(before) + expired + evicted;
    }

private:
    [[nodiscard]] double sum_of(std::uint64_t Info::Database::*count) const {
        double sum = 0;
        for (const Info* info : {&before, &after}) {
            for (const auto& [db, database] : info->databases) sum += static_cast<double>(database.*count);
        }
        return sum;
    }

    double all_keys_ = sum_of(&Info::Database::keys);
    double all_expires_ = sum_of(&Info::Database::expires);
};

ClientSpec steady_client(std::string name, Verb verb, std::size_t group, double rate) {
    // A real server's load comes over many connections, so it does not wait for one reply at a time.
    constexpr std::uint32_t connections = 100;
    const double rounded = *to_number<double>(fmt::format("{:.3g}", std::min(rate, limits::rate)));
    return {.name = std::move(name), .commands = {{verb}}, .group = group, .pipeline = connections, .rate = rounded};
}

/// The preloaded group with the most keys, by preference among those of one database and kind.
std::optional<std::size_t> commonest(const KeyPlan& plan, std::optional<std::pair<DbIndex, bool>> kind = {}) {
    const auto rank = [&](const GroupSpec& group) {
        return std::tuple(group.preloaded, kind == std::pair(group.db, !group.ttl.empty()), group.count);
    };
    const auto found = std::ranges::max_element(plan.groups, {}, rank);
    if (found == plan.groups.end() || !found->preloaded) return std::nullopt;
    return found - plan.groups.begin();
}

}  // namespace

void put_in_order(std::vector<Info>& dumps) {
    for (const Info& dump : dumps) static_cast<void>(InfoInterval(dumps.front(), dump));
    std::ranges::stable_sort(dumps, {}, [](const Info& dump) {
        return std::pair(dump.number("uptime_in_seconds"), dump.number("server_time_usec"));
    });
}

std::vector<ClientSpec> import_traffic(const Info& before, const Info& after, KeyPlan& plan, Assumptions& assumptions) {
    const KeyFlow interval(before, after);
    if (!before.has_keyspace || !after.has_keyspace) {
        throw InputError(fmt::format("{}: has no Keyspace section, which rates need; save the whole of INFO",
                                     (after.has_keyspace ? before : after).source));
    }
    std::vector<ClientSpec> clients;
    double creation_rate = 0;
    for (const auto& [db, database] : after.databases) {
        for (const bool with_ttl : {true, false}) {
            const double rate = interval.new_keys(db, with_ttl) / interval.seconds();
            if (rate < slowest_rate) continue;
            const std::optional<std::size_t> model = commonest(plan, {{db, with_ttl}});
            GroupSpec group = model ? plan.groups[*model] : GroupSpec{};
            group.name = fmt::format("new-db{}{}", db, with_ttl ? "-ttl" : "");
            group.count.reset();
            group.preloaded = false;
            group.db = db;
            // Names must stay distinct, however many are written.
            if (group.key_bytes) group.key_bytes = std::max<Bytes>(*group.key_bytes, 8);
            group.ttl = with_ttl ? steady_ttl(database) : TtlRule{};
            clients.push_back(steady_client("writer" + group.name.substr(3), Verb::set, plan.add(group), rate));
            creation_rate += rate;
        }
    }
    assumptions.push_back(
        fmt::format("Traffic stays as it was over the {} between the dumps. New keys come at {}, the growth plus those "
                    "expired or evicted, sized like the commonest old ones and with twice the mean TTL.",
                    humanize(interval.seconds(), Unit::seconds), humanize(creation_rate, Unit::per_second)));

    const std::optional<double> writes = interval.writes();
    if (!writes) {
        assumptions.emplace_back("Writes to existing keys are left out; INFO ALL counts them.");
    } else if (const double rate = *writes / interval.seconds() - creation_rate;
               rate > std::max(slowest_rate, 0.02 * creation_rate)) {
        clients.push_back(steady_client("rewriter", Verb::set, plan.add({.name = "rewritten", .count = 100}), rate));
        clients.back().pick.kind = Pick::Kind::uniform;
        assumptions.emplace_back("The other writes go to a hundred keys, so they cost time but renew no TTL.");
    }

    const double read_rate =
        (interval.growth("keyspace_hits") + interval.growth("keyspace_misses")) / interval.seconds();
    if (const std::optional<std::size_t> group = commonest(plan); group && read_rate >= slowest_rate) {
        clients.push_back(steady_client("reader", Verb::get, *group, read_rate));
        clients.back().pick.kind = Pick::Kind::uniform;
        assumptions.emplace_back("Reads fall evenly on the group with the most keys.");
    }
    return clients;
}

}  // namespace ttlsim
