// The figures of one result agree with each other, on seeded random scenarios.

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/random.hpp"
#include "fixtures/running.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

/// Every accepted write of `maker` is a new key, and nothing deletes one, so the keys that came in are known.
std::string random_scenario(std::uint64_t seed) {
    Random random(seed, "scenario");
    const auto one_of = [&](std::initializer_list<std::string_view> words) {
        return std::data(words)[random.below(words.size())];
    };
    const auto rule = [&] {
        return one_of({"3", R"({"at": 4})", R"({"every": 5, "jitter": 1})",
                       R"([{"after": 1}, {"after": 9, "jitter": 6}, {"after": "none"}])"});
    };
    std::string text = fmt::format(R"({{"seed": {}, "duration": 20, "one_in": {}, )", seed, one_of({"1", "1", "4"}));
    text += fmt::format(R"("server": {{"version": "{}", )", versions()[random.below(versions().size())].name);
    text += fmt::format(R"("hz": {}, )", one_of({"1", "10", "100"}));
    text += fmt::format(R"("shards": {}, "cluster-enabled": false, )", one_of({"null", "null", "[3, 1]"}));
    text += fmt::format(R"("maxmemory": "{}", )", one_of({"0", "3mb", "4mb"}));
    text += fmt::format(R"("maxmemory-policy": "{}", )",
                        one_of({"noeviction", "allkeys-lru", "volatile-ttl", "allkeys-lfu"}));
    text += fmt::format(R"("lazyfree-lazy-expire": {}}}, )", one_of({"true", "false"}));
    text += fmt::format(
        R"("keys": {{"old": {{"count": 4000, "type": "zset", "elements": 500, "bytes_per_key": 400, "ttl": {}}}, )",
        rule());
    text += fmt::format(R"("new": {{"value_bytes": {{"median": 300, "sigma": 1}}, "ttl": {}}}}}, )", rule());
    text += fmt::format(
        R"("clients": {{"maker": {{"command": "set", "keys": "new", "rate": 400, "stop": 19, "connections": {}}}, )",
        one_of({"1", "5"}));
    return text +
           fmt::format(R"("reader": {{"command": "get", "keys": "old", "pick": {}, "rate": 200, "stop": 19}}}}}})",
                       one_of({R"("uniform")", R"({"zipf": 1})"}));
}

template <typename Owner>
double sum_of(const std::vector<Owner>& owners, Figure Owner::*member) {
    return std::accumulate(owners.begin(), owners.end(), 0.0,
                           [&](double sum, const Owner& owner) { return sum + (owner.*member).value(); });
}

void check_parts_add_up(const Result& result) {
    const auto of = [&](std::string_view name) { return figure(result, name); };
    CHECK(sum_of(result.keys, &GroupResult::expired) == of("expired_lazy") + of("expired_active"));
    CHECK(sum_of(result.keys, &GroupResult::evicted_live) == of("evicted_live"));
    CHECK(sum_of(result.keys, &GroupResult::evicted_dead) == of("evicted_dead"));
    CHECK(sum_of(result.keys, &GroupResult::still_dead) == of("still_dead"));
    CHECK(sum_of(result.keys, &GroupResult::peak_dead_bytes) >= of("peak_dead_bytes"));
    CHECK(sum_of(result.clients, &ClientResult::commands) == of("commands"));
    CHECK(sum_of(result.clients, &ClientResult::refused) == of("refused_writes"));
    CHECK(sum_of(result.clients, &ClientResult::hits) == of("hits"));
    CHECK(sum_of(result.clients, &ClientResult::misses) == of("misses"));
    CHECK(of("hit_rate") == Approx(of("hits") / (of("hits") + of("misses"))));
}

void check_series_agrees(const Result& result) {
    const auto of = [&](std::string_view name) { return figure(result, name); };
    const Series& series = result.series;
    CHECK(series.t_s.back() == of("duration_s"));
    CHECK(series.used_memory.back() == of("final_used_memory"));
    CHECK(series.dead_keys.back() == of("still_dead"));
    CHECK(series.refused_writes.back() == of("refused_writes"));
    CHECK(series.expired_keys.back() == of("expired_lazy") + of("expired_active"));
    CHECK(series.evicted_keys.back() == of("evicted_live") + of("evicted_dead"));
    CHECK(std::ranges::max(series.used_memory) <= of("peak_used_memory"));
    CHECK(std::ranges::max(series.dead_bytes) <= of("peak_dead_bytes"));
    CHECK(of("mean_dead_bytes") <= of("peak_dead_bytes"));
}

void check_times_agree(const Result& result) {
    const Summary& summary = result.summary;
    CHECK(summary.first_refusal_s.has_value() == (summary.refused_writes > 0));
    CHECK(summary.first_eviction_s.has_value() == (result.series.evicted_keys.back() > 0));
    if (summary.first_eviction_s)
        CHECK(at(result, &Series::evicted_keys, std::min(*summary.first_eviction_s + 0.01, 20.0)) > 0);
    if (!summary.drain_s) return;
    CHECK(summary.still_dead == 0);
    CHECK(*summary.last_deadline_s + *summary.drain_s <= *summary.duration_s + *summary.longest_pause_ms / 1000);
}

TEST_CASE("the figures of a result agree, and the keys that came in went out or are still there") {
    double evicted = 0;
    double refused = 0;
    for (std::uint64_t seed = 1; seed <= 60; ++seed) {
        const std::string scenario = random_scenario(seed);
        CAPTURE(scenario);
        const Result result = run(scenario);
        check_parts_add_up(result);
        check_series_agrees(result);
        check_times_agree(result);
        const Series& series = result.series;
        const double written = figure(result, "clients.maker.commands") - figure(result, "clients.maker.refused");
        const double gone = series.expired_keys.back() + series.evicted_keys.back();
        // Some versions store nothing for a deadline that has passed, and count nothing.
        const PastSet past_set = result.scenario.server.version->past_set;
        if (result.scenario.keys[1].ttl.front().kind != TtlChoice::Kind::at || past_set == PastSet::stores_dead_key ||
            past_set == PastSet::always_expires) {
            CHECK(4000 + written == gone + series.dbsize.back());
        }
        evicted += series.evicted_keys.back();
        refused += series.refused_writes.back();
    }
    CHECK(evicted > 1000);
    CHECK(refused > 1000);
}

TEST_CASE("a drain lasts until the memory is back, wherever it is freed") {
    const bool lazily = GENERATE(false, true);
    const std::string hashes = R"({"duration": 9, "sample_every": "10ms", "keys": {"h": {"count": 10, "type": "hash",
        "elements": "2M", "bytes_per_key": "100m", "ttl": {"at": 1}}}})";
    const Result result = run(hashes, {fmt::format("server.lazyfree-lazy-expire={}", lazily)});
    const double free_s = figure(run(hashes), "longest_pause_ms") / 1000;
    REQUIRE(free_s > 0.3);
    CHECK(figure(result, "drain_s") > free_s);
    CHECK(figure(result, "drain_s") < free_s + 0.11);
    CHECK(figure(result, "keys.h.drain_s") == figure(result, "drain_s"));
    if (!lazily) return;
    const Result early = run(hashes, {"server.lazyfree-lazy-expire=true", "duration=1.25"});
    CHECK_FALSE(early.summary.drain_s);
    CHECK(early.cut_short);
}

TEST_CASE("the first eviction and the first refusal come when the limit is reached") {
    const std::string filling =
        R"({"duration": 20, "keys": {"k": {"value_bytes": 1000}}, "clients": {"w": {"command": "set", "rate": 100}}})";
    const Result roomy = run(filling);
    CHECK_FALSE(roomy.summary.first_eviction_s);
    CHECK_FALSE(roomy.summary.first_refusal_s);
    CHECK_FALSE(roomy.summary.hit_rate);
    const std::string limit = fmt::format("server.maxmemory={}", at(roomy, &Series::used_memory, 12));
    CHECK(figure(run(filling, {limit}), "first_refusal_s") == Approx(12).margin(0.05));
    CHECK(figure(run(filling, {limit, "server.maxmemory-policy=allkeys-lru"}), "first_eviction_s") ==
          Approx(12).margin(0.05));
}

}  // namespace
}  // namespace ttlsim
