#include "fixtures/running.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

const std::string steady_writer = R"({"duration": 100, "keys": {"k": {"ttl": 10}},
                                      "clients": {"w": {"command": "set", "rate": 100}}})";

TEST_CASE("latency counts from when a request was due") {
    // Freeing the hash stops the server for a tenth of the run.
    const Result result = run(R"({"duration": 10, "server": "redis-7.2", "machine": {"costs": {"free_element": 100}},
        "keys": {"big": {"count": 1, "type": "hash", "bytes_per_key": "1gb", "elements": "10M", "ttl": {"at": 2}}, "k": {"count": 10}},
        "clients": {"paced": {"command": "get", "keys": "k", "pick": "uniform", "rate": 500},
                    "waiting": {"command": "get", "keys": "k", "pick": "uniform", "think": "2ms"}}})");
    const double pause_ms = figure(result, "longest_pause_ms");
    REQUIRE(pause_ms > 500);
    CHECK(figure(result, "clients.paced.latency_p99_ms") == Approx(pause_ms - 100).epsilon(0.05));
    CHECK(figure(result, "clients.paced.latency_p50_ms") < 1);
    CHECK(figure(result, "clients.waiting.latency_p99_ms") < 1);
}

TEST_CASE("a client that falls behind its rounds says so") {
    const std::string rounds = R"({"duration": 10, "keys": {"k": {"count": 10}},
        "clients": {"r": {"command": "get", "pick": "uniform", "limit": 1000, "repeat": 1}}})";
    CHECK(run(rounds).warnings.empty());
    const Result slow = run(rounds, {"clients.r.think=2ms"});
    REQUIRE(slow.warnings.size() == 1);
    CHECK_THAT(slow.warnings.front(), ContainsSubstring("about 50% of its rounds"));
}

TEST_CASE("a pool keeps a rate that one connection cannot, and holds the memory of its connections") {
    const std::string reader =
        R"({"duration": 2, "machine": {"costs": {"round_trip": 1e6}}, "keys": {"k": {"count": 100}},
        "clients": {"r": {"command": "get", "pick": "uniform", "rate": "10k"}}})";
    const Result one = run(reader, {"clients.r.connections=1"});
    CHECK(figure(run(reader), "commands") == Approx(20'000).margin(10));
    const Result pool = run(reader, {"clients.r.connections=50"});
    CHECK(figure(one, "commands") == Approx(2000).epsilon(0.05));
    CHECK(figure(pool, "commands") == Approx(20'000).margin(10));
    CHECK(figure(pool, "clients.r.latency_p99_ms") < 1.3);
    CHECK(figure(pool, "final_used_memory") > figure(one, "final_used_memory") + 49 * 1000);
    CHECK(figure(run(reader, {"clients.r.connections=4"}), "commands") == Approx(8000).epsilon(0.05));
    CHECK(figure(run(reader, {"clients.r.connections=4", "clients.r.rate=null", "clients.r.think=9ms"}), "commands") ==
          Approx(800).epsilon(0.02));
}

TEST_CASE("a pool sends each key once, however its batches overlap") {
    const Result result = run(R"({"keys": {"k": {"count": "50k", "preloaded": false, "value_bytes": 900}},
        "clients": {"w": {"command": "set", "connections": 7, "pipeline": 300}}})");
    CHECK(figure(result, "commands") == 50'000);
    CHECK(result.series.dbsize.back() == 50'000);
    CHECK(figure(result, "clients.w.finished_s") == Approx(figure(result, "duration_s")).margin(0.001));
}

TEST_CASE("the same traffic speeds up a drain more from a pool than in batches") {
    const std::string dying = R"({"keys": {"k": {"count": "500k", "ttl": {"at": 1}}, "few": {"count": 10}},
        "clients": {"r": {"command": "get", "keys": "few", "pick": "uniform", "rate": 2000}}})";
    CHECK(figure(run(dying, {"clients.r.connections=20"}), "drain_s") <
          0.75 * figure(run(dying, {"clients.r.pipeline=100"}), "drain_s"));
}

TEST_CASE("a change of TTL or size holds for later writes only") {
    const auto live_at = [](const Result& result, double t_s) {
        return at(result, &Series::dbsize, t_s) - at(result, &Series::dead_keys, t_s);
    };
    const Result longer = run(steady_writer, {R"(changes=[{"at": 40, "keys": {"k": {"ttl": 30}}}])"});
    CHECK(live_at(longer, 49) == Approx(1000).margin(2));
    CHECK(live_at(longer, 60) == Approx(2000).margin(2));
    CHECK(live_at(longer, 90) == Approx(3000).margin(2));

    const Result own =
        run(steady_writer,
            {R"(changes=[{"at": 50, "keys": {"k": {"ttl": 30}}}, {"at": 20, "clients": {"w": {"ttl": 5}}}])"});
    CHECK(live_at(own, 90) == Approx(500).margin(2));

    const Result larger = run(steady_writer, {"keys.k={}", "keys.k.bytes_per_key=1000",
                                              R"(changes=[{"at": 50, "keys": {"k": {"bytes_per_key": 3000}}}])"});
    const auto growth = [&](double from_s) {
        return at(larger, &Series::used_memory, from_s + 10) - at(larger, &Series::used_memory, from_s);
    };
    CHECK(growth(30) == Approx(1e6).epsilon(0.06));
    CHECK(growth(50) == Approx(3e6).epsilon(0.06));
}

TEST_CASE("a change of rate can pause a client, and a ramp begins at its change") {
    const Result result = run(steady_writer, {R"(changes=[{"at": 10, "clients": {"w": {"rate": 0}}},
        {"at": 50, "clients": {"w": {"rate": {"from": 0, "to": 400, "over": 20}}}}])"});
    CHECK(figure(result, "commands") == Approx(1000 + 4000 + 12'000).margin(3));
    CHECK(at(result, &Series::dbsize, 45) == 0);
}

}  // namespace
}  // namespace ttlsim
