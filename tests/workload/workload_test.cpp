#include <algorithm>
#include <cmath>

#include "fixtures/running.hpp"
#include "support/catch.hpp"
#include "workload/placement.hpp"
#include "workload/zipf.hpp"

namespace ttlsim {
namespace {

const std::string writer = R"({"duration": 100, "keys": {"k": {"ttl": "1h"}},
                               "clients": {"w": {"command": "set", "keys": "k", "rate": 100}}})";

TEST_CASE("shards list every serial once, at the position that a lookup computes") {
    const std::uint64_t count = GENERATE(1U, 4096U, 4097U, 70'001U);
    const Placement placement(count, Random(1, "test"));
    std::vector<int> times_listed(count);
    for (std::uint64_t shard = 0; shard < std::uint64_t{1} << placement.shard_bits(); ++shard) {
        placement.list(shard, [&](std::uint64_t serial, Position position) {
            const bool in_shard = position >> (position_bits - placement.shard_bits()) == shard;
            times_listed.at(serial) += in_shard && position == placement.position(serial) ? 1 : 2;
        });
    }
    CHECK(std::ranges::count(times_listed, 1) == std::ssize(times_listed));
}

TEST_CASE("a run of serials falls into shards as if at random, not evenly") {
    const Placement placement(4'000'000, Random(1, "test"));
    std::vector<double> counts(std::size_t{1} << placement.shard_bits());
    constexpr double mean = 8;
    for (std::uint64_t serial = 0; serial < 8 * counts.size(); ++serial) ++counts[placement.shard_of(serial)];
    double squares = 0;
    for (const double count : counts) squares += (count - mean) * (count - mean);
    CHECK(squares / static_cast<double>(counts.size()) == Approx(mean).epsilon(0.15));
}

TEST_CASE("Zipf ranks have their chances, in the head and in the tail") {
    const Zipf zipf(1'000'000, 1);
    Random random(1, "test");
    double first = 0;
    double tail = 0;
    constexpr int draws = 200'000;
    for (int draw = 0; draw < draws; ++draw) {
        const std::uint64_t rank = zipf(random);
        first += static_cast<int>(rank == 0);
        tail += static_cast<int>(rank >= 100'000);
    }
    const double harmonic = std::log(1e6) + 0.5772;
    CHECK(first / draws == Approx(1 / harmonic).epsilon(0.03));
    CHECK(tail / draws == Approx(std::log(10) / harmonic).epsilon(0.03));
}

TEST_CASE("rates hold, ramp and follow a curve") {
    CHECK(figure(run(writer), "commands") == 10'000);
    CHECK(figure(run(writer, {"clients.w.arrivals=poisson"}), "commands") == Approx(10'000).epsilon(0.04));
    CHECK(figure(run(writer, {"clients.w.start=10", "clients.w.stop=30"}), "commands") == 2000);

    const Result ramp = run(writer, {R"(clients.w.rate={"from": 0, "to": 100, "over": 50})"});
    CHECK(at(ramp, &Series::dbsize, 25) == Approx(625).margin(3));
    CHECK(figure(ramp, "commands") == Approx(7500).margin(3));

    const Result curve = run(writer, {R"(clients.w.rate={"low": 0, "high": 200, "peak_at": 50, "period": 100})"});
    CHECK(at(curve, &Series::dbsize, 25) == Approx(2500 - 5000 / 3.14159).margin(5));
    CHECK(figure(curve, "commands") == Approx(10'000).margin(5));
}

TEST_CASE("a client that cannot keep its rate says so") {
    const Result result = run(writer, {"clients.w.rate=1M", "clients.w.connections=1", "duration=6"});
    REQUIRE_FALSE(result.warnings.empty());
    CHECK_THAT(result.warnings.back(), ContainsSubstring("it sent about 1.6% of its rate"));
}

TEST_CASE("rounds repeat on their period") {
    const Result result = run(writer, {"clients.w.limit=250", "clients.w.repeat=30", "clients.w.pipeline=100"});
    CHECK(at(result, &Series::dbsize, 29) == 250);
    CHECK(figure(result, "commands") == 1000);

    const Result sweeper = run(R"({"duration": 100, "server": {"active-expire": false},
        "keys": {"k": {"count": 1000, "ttl": {"at": 5}}},
        "clients": {"s": {"command": "scan", "count": 2000, "repeat": 40}}})");
    CHECK(figure(sweeper, "commands") == 3);
    CHECK(figure(sweeper, "drain_s") == Approx(35).margin(0.01));
}

TEST_CASE("jitter spreads deadlines later, earlier or around") {
    using Case = std::tuple<std::string, double, double>;
    const auto [spread, from, to] = GENERATE(Case{"later", 60, 80}, Case{"earlier", 40, 60}, Case{"around", 50, 70});
    const Result result =
        run(R"({"keys": {"k": {"count": "20k", "ttl": {"at": 60, "jitter": 20}}}})", {"keys.k.ttl.spread=" + spread});
    CHECK(result.deadline_windows.front().from_s == Approx(from).margin(0.02));
    CHECK(figure(result, "last_deadline_s") == Approx(to).margin(0.02));
}

TEST_CASE("`every` ends at the next multiple, and steady keys have lived part of their TTL") {
    const Result hourly = run(writer, {R"(keys.k.ttl={"every": 40})"});
    REQUIRE(hourly.deadline_windows.size() == 2);
    CHECK(hourly.deadline_windows.back().from_s == 80);

    const std::string aged = R"({"server": {"active-expire": false}, "duration": 25,
                                 "keys": {"k": {"count": "20k", "ttl": 100}}})";
    CHECK(figure(run(aged), "still_dead") == Approx(5000).epsilon(0.04));
    CHECK(figure(run(aged, {"keys.k.age=fresh"}), "still_dead") == 0);
}

TEST_CASE("mixes of TTLs, commands and sizes follow their weights") {
    const Result ttls = run(writer, {R"(keys.k.ttl=[{"at": 1000, "weight": 3}, {"after": "1ms", "weight": 1}])"});
    CHECK(at(ttls, &Series::expired_keys, 100) + figure(ttls, "still_dead") == Approx(2500).epsilon(0.06));

    const Result verbs = run(writer, {R"(clients.w.command={"get": 4, "set": 1})", "clients.w.pick=uniform"});
    CHECK(figure(verbs, "hits") == Approx(8000).epsilon(0.03));
    CHECK(figure(verbs, "misses") < 30);

    const auto bytes = [](const std::string& size) {
        return figure(run(writer, {"keys.k.bytes_per_key=" + size}), "final_used_memory");
    };
    CHECK(bytes(R"({"uniform": [1000, 9000]})") == Approx(bytes("5000")).epsilon(0.02));
    CHECK(bytes(R"({"median": 5000, "sigma": 1})") == Approx(bytes("8244")).epsilon(0.04));
}

TEST_CASE("a session lives until one TTL after its last touch") {
    const Result result = run(R"({"keys": {"s": {"ttl": 10}}, "clients": {"app":
        {"command": "session", "keys": "s", "limit": 50, "touches": 4, "touch_every": 8}}})");
    CHECK(figure(result, "hits") == 200);
    CHECK(figure(result, "last_deadline_s") == Approx(42).margin(0.05));
}

TEST_CASE("jitter flattens a stampede") {
    const auto peak = [](const std::string& jitter) {
        return figure(
            run("stampede", {"keys.pages.count=10k", "clients.app.rate=2k", "keys.pages.ttl.jitter=" + jitter}),
            "peak_miss_rate");
    };
    CHECK(peak("50s") < peak("0") / 4);
}

TEST_CASE("a server setting leaves the workload as it was") {
    const auto hits = [](const std::string& hz) {
        return figure(
            run(R"({"duration": 20, "keys": {"k": {"count": 5000, "preloaded": false, "ttl": "1h"}}, "clients":
            {"c": {"command": {"get": 1, "set": 1}, "keys": "k", "pick": "uniform", "rate": 500}}})",
                {"server.hz=" + hz}),
            "hits");
    };
    CHECK(hits("10") == hits("100"));
}

TEST_CASE("a run that ends inside a jitter window says so, and steady churn does not") {
    CHECK(run(R"({"duration": 70, "keys": {"k": {"count": 100, "ttl": {"at": 60, "jitter": 20}}}})").cut_short);
    const Result churn = run(writer, {"keys.k.ttl=20"});
    CHECK(figure(churn, "still_dead") > 0);
    CHECK_FALSE(churn.cut_short);
}

}  // namespace
}  // namespace ttlsim
