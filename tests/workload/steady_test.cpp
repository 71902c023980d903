#include <algorithm>

#include "fixtures/running.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

/// The fewest and the most live keys, as shares of those at the start.
std::pair<double, double> live_range(const Result& result) {
    Series::Column live = result.series.dbsize;
    std::ranges::transform(live, result.series.dead_keys, live.begin(), std::minus{});
    return {std::ranges::min(live) / live.front(), std::ranges::max(live) / live.front()};
}

TEST_CASE("a steady preload stays level under its writer, whatever the rule") {
    // Each has a mean of 40 s.
    const std::string rule = GENERATE(
        as<std::string>{}, "40", R"({"after": 5, "jitter": 70})",
        R"([{"after": 4, "weight": 4}, {"after": 184, "weight": 1}])",
        R"([{"after": 10, "jitter": 20, "spread": "around"}, {"after": 100, "jitter": 60, "spread": "earlier"}])");
    CAPTURE(rule);
    const auto [least, most] = live_range(run(R"({"duration": 200, "keys": {"k": {"preloaded": "32k"}},
        "clients": {"w": {"command": "set", "rate": 800}}})",
                                              {"keys.k.ttl=" + rule}));
    CHECK(least > 0.98);
    CHECK(most < 1.02);
}

TEST_CASE("keys that are often renewed have most of their TTL left") {
    const std::string renewed = R"({"duration": 50, "keys": {"k": {"count": "10k", "ttl": 100}},
        "clients": {"r": {"command": "getex", "pick": "uniform", "rate": 1000}}})";
    CHECK(live_range(run(renewed)).first > 0.998);
    // A client that starts with the run has renewed nothing, so a tenth of the keys die before it reaches them.
    CHECK(live_range(run(renewed, {"clients.r.start=1ms"})).first == Approx(0.9).margin(0.015));
}

TEST_CASE("a cache that has been running starts at the hit rate that it keeps") {
    const std::string policy = GENERATE(as<std::string>{}, "allkeys-lru", "allkeys-lfu");
    CAPTURE(policy);
    const std::string cache = R"({"server": {"maxmemory": "4mb"}, "keys": {"k": {"count": "100k"}},
        "clients": {"r": {"command": "get", "pick": {"zipf": 0.9}, "refill": "1ms", "rate": 500}}})";
    const auto hit_rate = [&](std::initializer_list<std::string> more) { return figure(run(cache, more), "hit_rate"); };
    const std::string setting = "server.maxmemory-policy=" + policy;
    const double lasting = hit_rate({setting, "duration=900", "warmup=600"});
    CHECK(hit_rate({setting, "duration=20"}) == Approx(lasting).margin(0.03));
    CHECK(hit_rate({setting, "duration=20", "keys.k.age=fresh"}) < lasting - 0.1);
}

TEST_CASE("a partly preloaded cache holds the keys that its traffic would") {
    const std::string cache = R"({"keys": {"k": {"count": "1M", "preloaded": false, "ttl": 100}},
        "clients": {"r": {"command": "get", "pick": {"zipf": 1}, "refill": "1ms", "rate": 1000}}})";
    const Result warmed = run(cache, {"duration=500", "warmup=300"});
    const double live = warmed.series.dbsize.back() - warmed.series.dead_keys.back();
    const Result preloaded = run(cache, {"duration=20", "keys.k.preloaded=" + std::to_string(std::lround(live))});
    CHECK(preloaded.series.dbsize.front() - preloaded.series.dead_keys.front() == live);
    CHECK(preloaded.series.dead_keys.front() == Approx(warmed.series.dead_keys.back()).epsilon(0.15));
    CHECK(figure(preloaded, "hit_rate") == Approx(figure(warmed, "hit_rate")).margin(0.02));
}

TEST_CASE("stated idle times and counters decide who is evicted") {
    const std::string two =
        R"({"duration": 1, "server": {"maxmemory": "5mb"}, "clients": {"p": {"command": "ping", "rate": 100}},
        "keys": {"a": {"count": "20k", "idle": ["1m", "2m"], "frequency": [0, 3]}, "b": {"count": "20k", "idle": "1h", "frequency": 20}}})";
    const Result lru = run(two, {"server.maxmemory-policy=allkeys-lru"});
    CHECK(figure(lru, "keys.b.evicted_live") > 20 * figure(lru, "keys.a.evicted_live"));
    const Result lfu = run(two, {"server.maxmemory-policy=allkeys-lfu"});
    CHECK(figure(lfu, "keys.a.evicted_live") > 20 * figure(lfu, "keys.b.evicted_live"));
}

TEST_CASE("in steady churn, reclaim lag is what a much longer run gives") {
    const std::string churn = R"({"keys": {"k": {"ttl": 20}}, "clients": {"w": {"command": "set", "rate": 1000}}})";
    const Result brief = run(churn, {"duration=150"});
    CHECK(figure(brief, "still_dead") > 0.02 * figure(brief, "expired_active"));
    CHECK(figure(brief, "reclaim_lag_p99_s") ==
          Approx(figure(run(churn, {"duration=600"}), "reclaim_lag_p99_s")).epsilon(0.1));
    CHECK_FALSE(run(R"({"duration": 2, "keys": {"k": {"count": "2M", "ttl": {"at": 1}}}})").summary.reclaim_lag_p99_s);
}

}  // namespace
}  // namespace ttlsim
