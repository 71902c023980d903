// The state in which a server starts, and where a cluster puts its keys.
#include <fmt/format.h>

#include "fixtures/small_scenarios.hpp"
#include "run/run.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

Result run_with(const std::string& json, std::initializer_list<std::string> settings = {}) {
    Document document = document_of(json);
    for (const std::string& setting : settings) document.set(setting);
    return simulate(document.read());
}

TEST_CASE("a steady server starts with the memory that it keeps") {
    const std::string parts = GENERATE(
        as<std::string>{},
        R"("keys": {"k": {"preloaded": "200k", "key_bytes": 20, "ttl": 400}}, "clients": {"c": {"command": "set", "rate": 500}})",
        R"("server": "redis-5.0", "keys": {"k": {"preloaded": "40k", "key_bytes": 20, "ttl": 400}}, "clients": {"c": {"command": "set", "rate": 100}})",
        R"("server": {"maxmemory": "10mb", "maxmemory-policy": "allkeys-lru"}, "keys": {"k": {"count": "500k"}},
           "clients": {"c": {"command": "get", "pick": {"zipf": 0.8}, "refill": "1ms", "rate": 200}})",
        R"("keys": {"k": {"count": "3k"}}, "clients": {"c": {"pick": "uniform", "rate": 100, "send": ["ZADD {key} {now} {unique:40}", "ZREMRANGEBYRANK {key} 0 -21"]}})",
        R"("keys": {"k": {"count": "3k"}}, "clients": {"c": {"pick": "uniform", "rate": 100, "send": ["HSET {key} {oneof:10:8} {value:200}"]}})",
        R"("keys": {"k": {"count": "40k", "preloaded": 15740, "ttl": 200}}, "clients": {"c": {"pick": "uniform", "rate": 100,
           "send": ["ZREMRANGEBYSCORE {key} 0 {now-200s}", "ZADD {key} {now} {unique:60}", "EXPIRE {key} {ttl}"]}})",
        R"("server": {"replicas": 1, "repl-backlog-size": "8mb"}, "keys": {"k": {"count": "10k"}}, "clients": {"c": {"command": "set", "pick": "uniform", "rate": 50}})");
    CAPTURE(parts);
    const Result result = run_with(fmt::format(R"({{"duration": "50m", "one_in": 1, {}}})", parts));
    CHECK(result.series.used_memory.front() == Approx(result.series.used_memory.back()).epsilon(0.03));
    CHECK(result.series.used_memory.front() == Approx(*result.summary.peak_used_memory).epsilon(0.04));
    for (const std::string& warning : result.warnings)
        CHECK_THAT(warning, !ContainsSubstring("starts with") && !ContainsSubstring("Leak"));
}

TEST_CASE("what a scenario states of its start stays, and is doubted where its traffic disagrees") {
    const std::string churn =
        R"({"duration": 1, "keys": {"k": {"preloaded": "200k", "ttl": 400}}, "clients": {"c": {"command": "set", "rate": 500}}})";
    CHECK(run_with(churn).series.dead_keys.front() > 20'000);
    CHECK(run_with(churn, {"keys.k.dead=0"}).series.dbsize.front() == 200'000);
    CHECK(run_with(churn, {"keys.k.age=fresh"}).series.dbsize.front() == 200'000);
    CHECK_THAT(run_with(churn, {"clients.c.rate=50"}).warnings.at(0),
               ContainsSubstring("keeps about 20.0k") && ContainsSubstring("fall"));
    CHECK_THAT(run_with(churn, {"server.maxmemory=5mb"}).warnings.back(), ContainsSubstring("over its maxmemory"));
}

TEST_CASE("a key with a fixed name lives on one node, and gets all its commands") {
    const std::string audit = R"({"duration": 20, "server": {"shards": 4}, "keys": {"job": {"count": 1000}},
      "clients": {"app": {"pick": "uniform", "rate": 500, "send": ["SET {key} {value}", "LPUSH audit {value:1000}"]}}})";
    const Result result = run_with(audit);
    const auto holds_it = [](const NodeResult& node) { return node.summary.final_used_memory > 10e6; };
    CHECK(std::ranges::count_if(result.nodes, holds_it) == 1);
    REQUIRE(result.clients.size() == 1);
    CHECK(*result.clients.front().commands == Approx(20'000).margin(10));
    CHECK(result.keys.size() == 1);

    // Keys that one command names are on one node, so nothing piles up between them.
    const Result queue =
        run_with(audit, {R"(clients.app.send=["LPUSH todo {value:1000}", "RPOPLPUSH todo doing", "RPOP doing"])"});
    for (const NodeResult& node : queue.nodes) CHECK(node.summary.final_used_memory < 3e6);
}

TEST_CASE("the hottest key lives on one node, beside that node's share of the rest") {
    const std::string one_in = GENERATE("one_in=1", "one_in=8");
    const Result result = run_with(R"({"duration": 60, "server": {"shards": 4}, "keys": {"k": {"count": "10k"}},
      "clients": {"app": {"command": "get", "pick": {"zipf": 1.2}, "rate": 4000}}})",
                                   {one_in});
    double all_ranks = 0;
    for (int rank = 1; rank <= 10'000; ++rank) all_ranks += std::pow(rank, -1.2);
    CHECK(*result.summary.commands == Approx(240'000).epsilon(0.01));
    CHECK(*result.nodes.front().summary.commands / 240'000 == Approx(0.25 + 0.75 / all_ranks).epsilon(0.03));
}

TEST_CASE("a killed node holds nothing, and a limit is a node's") {
    const std::string cluster = R"({"duration": 20, "server": {"shards": 2, "save": ""},
      "keys": {"base": {"count": "20k"}, "hot": {"value_bytes": 10000, "shards": {"2": 1}}},
      "clients": {"app": {"command": "set", "keys": "hot", "rate": 200}}})";
    const Result roomy = run_with(cluster);
    CHECK(roomy.summary.needed_memory == roomy.nodes.back().summary.needed_memory);
    const Result killed = run_with(cluster, {"machine.memory=30mb"});
    CHECK(killed.summary.final_used_memory == killed.nodes.front().summary.final_used_memory);
    CHECK(killed.series.used_memory.back() == killed.summary.final_used_memory);
}

TEST_CASE("a size, a TTL or a placeholder that reaches no key is an error") {
    const std::string sender =
        R"({"duration": 1, "keys": {"k": {}}, "clients": {"c": {"rate": 10, "send": ["SET {key} {value:100} EX 5"]}}})";
    const auto [setting, place] = GENERATE(table<std::string, std::string>(
        {{"keys.k.value_bytes=5000", "keys.k.value_bytes: reaches no key"},
         {R"(changes=[{"at": 1, "keys": {"k": {"value_bytes": 5000}}}])", "keys.k.value_bytes: reaches no key"},
         {R"(changes=[{"at": 1, "clients": {"c": {"ttl": 60}}}])", "clients.c.ttl: reaches no key"},
         {"clients.c.send.0=SET {key x", "{key is not closed"},
         {"clients.c.send.0=SET {key} {value:100", "{value:100 is not closed"}}));
    CHECK_THROWS_WITH(run_with(sender, {setting}), ContainsSubstring(place));
    CHECK_NOTHROW(run_with(sender, {R"(clients.c.send.0=SET {key} {value})", "keys.k.value_bytes=5000"}));
    CHECK_NOTHROW(run_with(sender, {R"(clients.c.send.0=SET {key} '{"a":1')"}));
}

}  // namespace
}  // namespace ttlsim
