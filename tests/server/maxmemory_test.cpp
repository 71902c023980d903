// What counts toward maxmemory, and what a server does at it.

#include "core/error.hpp"
#include "fixtures/running.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

TEST_CASE("the backlog grows with the stream from 7.0, and is allocated whole before") {
    const auto backlog = [](std::initializer_list<std::string> assignments) {
        return figure(run(R"({"duration": 2, "server": {"replicas": 1, "repl-backlog-size": "100m"},
            "keys": {"k": {"count": 1000, "value_bytes": 960, "key_bytes": 12, "preloaded": false}},
            "clients": {"w": {"command": "set"}}})",
                          assignments),
                      "peak_buffers");
    };
    CHECK(backlog({}) == 1'000'000);
    CHECK(backlog({"server.repl-backlog-used=40m"}) == 41e6);
    CHECK(backlog({"server.repl-backlog-used=100m"}) == 100e6);
    CHECK(backlog({"server.version=redis-6.2"}) == 100e6);
}

TEST_CASE("an idle connection takes what it does on each version") {
    const auto [version, bytes] = GENERATE(table<std::string, double>(
        {{"redis-6.2", 20'954}, {"redis-7.1", 2'226}, {"redis-8.8", 2'754}, {"valkey-9.1", 1'826}}));
    const auto used = [chosen = "server.version=" + version](const std::string& clients) {
        return figure(
            run(R"({"duration": 1, "keys": {"k": {"count": 1}}})", {chosen, "server.idle-clients=" + clients}),
            "final_used_memory");
    };
    CHECK((used("1000") - used("0")) / 1000 == Approx(bytes).epsilon(0.04));
}

TEST_CASE("a lower maxmemory evicts at once, with no command") {
    const Result result = run(R"({"duration": 3, "server": {"maxmemory-policy": "allkeys-random"},
        "keys": {"k": {"count": "50k"}}, "changes": [{"at": 2, "server": {"maxmemory": "4m"}}]})");
    CHECK(figure(result, "first_eviction_s") == Approx(2).margin(0.001));
    CHECK(figure(result, "final_used_memory") == Approx(4e6).epsilon(0.001));
}

TEST_CASE("lazy eviction takes far more keys than the excess") {
    const std::string sets = R"({"duration": 2, "server": {"maxmemory-policy": "allkeys-lru"},
        "keys": {"k": {"count": 600, "type": "set", "elements": 600, "bytes_per_key": 20000}},
        "changes": [{"at": 1, "server": {"maxmemory": "12650k"}}]})";
    const double at_once = figure(run(sets), "evicted_live");
    CHECK(at_once == Approx(6).margin(2));
    CHECK(figure(run(sets, {"server.lazyfree-lazy-eviction=yes"}), "evicted_live") > 10 * at_once);
}

TEST_CASE("Upstash's policy evicts keys without a TTL only after the others") {
    const Result result = run(R"({"duration": 3, "server": {"maxmemory-policy": "optimistic-volatile"},
        "keys": {"plain": {"count": "10k"}, "expiring": {"count": "10k", "ttl": {"at": "1h"}}},
        "changes": [{"at": 1, "server": {"maxmemory": "3m"}}, {"at": 2, "server": {"maxmemory": "1500k"}}]})");
    CHECK(at(result, &Series::dbsize, 1.5) > 10'000);
    CHECK(at(result, &Series::dbsize, 1.5) < 15'000);
    CHECK(figure(result, "keys.expiring.evicted_live") == 10'000);
    CHECK(figure(result, "keys.plain.evicted_live") > 4000);
}

TEST_CASE("small integers are shared in the versions and under the policies that share them") {
    const auto saved = [](const std::string& version, const std::string& policy) {
        const auto used = [&](const std::string& digits) {
            return figure(
                run(R"({"duration": 1, "server": {"maxmemory": "1gb"}, "keys": {"k": {"count": 1000, "type": "integer"}}})",
                    {"server.version=" + version, "server.maxmemory-policy=" + policy, "keys.k.value_bytes=" + digits}),
                "final_used_memory");
        };
        return (used("5") - used("4")) / 1000;
    };
    CHECK(saved("redis-7.2", "noeviction") == 16);
    CHECK(saved("redis-7.2", "allkeys-lru") == 0);
    CHECK(saved("redis-8.8", "noeviction") == 0);
}

TEST_CASE("settings have each version's range and words") {
    const auto set = [](std::string_view version, std::string_view name, std::string_view value) {
        Settings settings(find_version(version));
        const Setting& setting = find_setting(name, *settings.version);
        setting.set(settings, value);
        return setting.get(settings);
    };
    CHECK(set("redis-7.2", "maxmemory-samples", "100") == "100");
    CHECK_THROWS_AS(set("redis-7.4", "maxmemory-samples", "65"), InputError);
    CHECK(set("redis-8.8", "notify-keyspace-events", "ExSTIV") == "ExSTIV");
    CHECK(set("redis-8.8", "save", " 3600  1 60 10000") == "3600 1 60 10000");
    CHECK(set("redis-8.8", "save", "\"\"").empty());
    CHECK_THROWS_WITH(set("redis-8.8", "save", "3600"), ContainsSubstring("SECONDS CHANGES"));
    CHECK(set("redis-8.8", "client-output-buffer-limit", "Replica 1k 2 3") ==
          "normal 0 0 0 slave 1000 2 3 pubsub 33554432 8388608 60");
    CHECK_THROWS_WITH(set("redis-8.8", "client-output-buffer-limit", "pubsup 0 0 0"), ContainsSubstring("\"pubsub\""));
}

}  // namespace
}  // namespace ttlsim
