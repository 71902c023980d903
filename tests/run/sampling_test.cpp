#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "fixtures/running.hpp"
#include "run/figures.hpp"
#include "run/gate/condition.hpp"
#include "run/run.hpp"
#include "run/sample/estimates.hpp"
#include "scenario/document.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "workload/zipf.hpp"

namespace ttlsim {
namespace {

const std::string churning = R"({"duration": "40m", "warmup": "15m", "server": {"idle-clients": 500},
    "keys": {"k": {"ttl": "10m"}}, "clients": {"w": {"command": "set", "rate": 200, "arrivals": "poisson"}}})";

const std::string cache_aside =
    R"({"duration": "10m", "server": {"maxmemory": "12mb", "maxmemory-policy": "allkeys-lru"},
    "keys": {"k": {"count": "2M", "preloaded": false}},
    "clients": {"r": {"command": "get", "pick": {"zipf": 1}, "refill": "2ms", "rate": 1000, "connections": 10}}})";

double error(const Result& result, std::string_view name) {
    return Measure(name, &result.scenario).error_of(result).value();
}

std::uint32_t chosen_for(const std::string& scenario) {
    return chosen_one_in(Document(Json::parse(scenario), "test").read());
}

void check_close(const Result& sample, const Result& whole, std::string_view name, double tolerance) {
    CAPTURE(name);
    CHECK(figure(sample, name) == Approx(figure(whole, name)).epsilon(tolerance));
}

TEST_CASE("a sample of churn has the whole run's memory, dead keys and work") {
    const Result whole = run(churning);
    const Result sample = run(churning, {"one_in=8"});
    CHECK(whole.one_in == 1);
    CHECK_FALSE(whole.errors.summary.peak_used_memory);
    CHECK(sample.one_in == 8);
    check_close(sample, whole, "peak_used_memory", 0.025);
    check_close(sample, whole, "mean_dead_bytes", 0.05);
    check_close(sample, whole, "reclaim_lag_p99_s", 0.1);
    check_close(sample, whole, "expiry_cpu_s", 0.05);
    check_close(sample, whole, "clients.w.latency_p50_ms", 0.05);
    CHECK(sample.series.used_memory.front() == Approx(whole.series.used_memory.front()).epsilon(0.001));
    CHECK(sample.errors.series.used_memory.size() == sample.series.t_s.size());
}

TEST_CASE("a sample of a skewed cache has its hit rate under every ranking") {
    const std::string policy =
        "server.maxmemory-policy=" + GENERATE(as<std::string>{}, "allkeys-lru", "allkeys-lfu", "allkeys-random");
    const Result whole = run(cache_aside, {policy});
    const Result sample = run(cache_aside, {policy, "one_in=8"});
    CHECK(figure(sample, "hit_rate") == Approx(figure(whole, "hit_rate")).margin(0.01));
    check_close(sample, whole, "evicted_live", 0.04);
    check_close(sample, whole, "first_eviction_s", 0.05);
}

TEST_CASE("a sample of a cliff has its drain, with slots and without") {
    const std::string server =
        "server=" + GENERATE(as<std::string>{}, "redis-7.2", R"({"cluster-enabled": true, "cluster-slots": 5461})");
    const std::string dying = R"({"keys": {"k": {"count": "4M", "ttl": {"at": 5}}}})";
    const Result whole = run(dying, {server});
    const Result sample = run(dying, {server, "one_in=4"});
    check_close(sample, whole, "drain_s", 0.04);
    check_close(sample, whole, "peak_used_memory", 0.005);
    check_close(sample, whole, "longest_pause_ms", 0.05);
}

TEST_CASE("a trace is sampled, or shared among nodes, by the names of its keys") {
    const Sandbox box;
    const Zipf popularity(200'000, 1.1);
    Random random(1, "trace");
    std::string trace;
    for (int line = 0; line < 150'000; ++line) {
        trace += fmt::format("{},key{},12,200,1,get,60\n", line / 500, popularity(random));
    }
    box.write("trace.csv", trace);
    const std::string replay =
        Json{{"duration", 300}, {"clients", {{"t", {{"trace", box.path("trace.csv")}, {"refill", "1ms"}}}}}}.dump();
    const Result whole = run(replay);
    CHECK(whole.one_in == 1);
    // Whether a sample has the hottest key, with an eighth of the reads, depends on the seed.
    for (const auto* seed : {"seed=1", "seed=2", "seed=3", "seed=4"}) {
        const Result sample = run(replay, {"one_in=4", seed});
        CHECK(figure(sample, "hit_rate") == Approx(figure(whole, "hit_rate")).margin(0.01));
        check_close(sample, whole, "commands", 0.01);
        check_close(sample, whole, "peak_used_memory", 0.05);
    }
    const Result cluster = run(replay, {"server.shards=[3, 1]"});
    check_close(cluster, whole, "hits", 0.001);
    CHECK(figure(cluster, "nodes.1.misses") == Approx(3 * figure(cluster, "nodes.2.misses")).epsilon(0.1));
}

TEST_CASE("stated errors cover the whole run, and are not needlessly wide") {
    const Result whole = run(churning);
    int covered = 0;
    int covered_by_a_fifth = 0;
    for (int seed = 1; seed <= 20; ++seed) {
        const Result sample = run(churning, {"one_in=16", fmt::format("seed={}", seed)});
        for (const auto* name : {"final_used_memory", "mean_dead_bytes", "commands"}) {
            const double off = std::abs(figure(sample, name) - figure(whole, name));
            covered += static_cast<int>(off <= error(sample, name));
            covered_by_a_fifth += static_cast<int>(off <= error(sample, name) / 5);
        }
    }
    CHECK(covered >= 53);
    CHECK(covered_by_a_fifth < 45);
}

TEST_CASE("a sample rules out a refusal or an eviction only where the limit is out of reach") {
    const Result free = run(churning, {"one_in=16"});
    const auto with_limit = [&](double bytes, const std::string& policy) {
        return run(churning, {"one_in=16", fmt::format("server.maxmemory={}", std::ceil(bytes)),
                              "server.maxmemory-policy=" + policy});
    };
    const double peak = figure(free, "peak_used_memory");
    CHECK(error(free, "refused_writes") == 0);
    CHECK(error(with_limit(1.2 * peak, "noeviction"), "refused_writes") == 0);

    const Result tight = with_limit(1.001 * peak, "noeviction");
    CHECK(figure(tight, "refused_writes") == 0);
    CHECK(error(tight, "refused_writes") > 0);
    CHECK(error(tight, "evicted_live") == 0);

    const Result evicting = with_limit(0.8 * peak, "volatile-lru");
    CHECK(error(evicting, "evicted_live") > 0);
    CHECK(error(evicting, "refused_writes") == 0);
}

TEST_CASE("a figure that says less than its error is not told, and the reason is") {
    const Result result = run(R"({"one_in": 1024, "duration": "4h", "keys": {"k": {"count": "3M", "ttl": "1d"}},
        "clients": {"r": {"command": "get", "pick": "uniform", "rate": "3k"}}})");
    const Result told = told_figures(result);
    CHECK_FALSE(told.summary.longest_pause_ms);
    CHECK_THAT(result.unresolved.at("longest_pause_ms"), ContainsSubstring("under"));
    CHECK(told.summary.peak_used_memory == result.summary.peak_used_memory);
    for_each_figure(told, [&](const auto& field, const auto& of) {
        CAPTURE(field.name);
        if (of(told)) CHECK(of(told.errors).value() <= *of(told));
        if (of(told) > 0) CHECK(of(told.errors) > 0);
    });
}

TEST_CASE("N is 1 for a quick run, and grows with the work but not with small groups, forks or slow replicas") {
    const auto week = [](const std::string& more_keys, const std::string& server = "{}") {
        return chosen_for(R"({"duration": "7d", "clients": {"w": {"command": "set", "keys": "k", "rate": "2k"}},
                              "keys": {"k": {"ttl": "1d"})" +
                          more_keys + R"(}, "server": )" + server + "}");
    };
    CHECK(chosen_for(churning) == 1);
    CHECK(week("") >= 256);
    CHECK(week("") <= 2048);
    CHECK(week(R"(, "big": {"count": 500, "type": "set", "elements": "10k", "value_bytes": 8, "ttl": "1d"})") ==
          week(""));
    CHECK(week(R"(, "speck": {"count": 500, "ttl": {"at": "1d"}})") == week(""));
    CHECK(week("", R"({"save": "60 1", "replicas": 1, "replica-rate": "9mb"})") >= week(""));
    CHECK(chosen_for(R"({"keys": {"k": {"count": "1B", "ttl": {"at": 10}}}})") >= 32);
    CHECK(chosen_for(R"({"one_in": 1, "keys": {"k": {"count": "1B", "ttl": {"at": 10}}}})") == 1);
}

}  // namespace
}  // namespace ttlsim
