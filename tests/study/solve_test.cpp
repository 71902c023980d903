#include "study/solve.hpp"

#include <algorithm>

#include "fixtures/small_scenarios.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

const Workers workers{.jobs = 2};

const Trial& answer_of(const Solution& solution) {
    return solution.trials.at(solution.answer.value());
}

Summary summary_with(const Document& base, const std::vector<Assignment>& settings) {
    return simulate(read_variant(base, settings)).summary;
}

TEST_CASE("the least memory holds on every seed, and a little less does not") {
    const Document base = document_of(small_overlap);
    const Solution solution =
        solve(base, {"server.maxmemory", Goal::least, "1m", "50m", {"refused_writes == 0"}}, workers);
    const Trial& answer = answer_of(solution);
    for (const std::string seed : {"1", "2", "3"}) {
        CHECK(summary_with(base, {{"server.maxmemory", answer.value}, {"seed", seed}}).refused_writes == 0);
    }
    const std::string less = std::to_string(static_cast<Bytes>(0.95 * answer.key.amount));
    CHECK(summary_with(base, {{"server.maxmemory", less}}).refused_writes > 0);
    CHECK_FALSE(solution.relapse);
}

TEST_CASE("a run that never feels its limit stands for those with other limits, and for no others") {
    const Document base = document_of(small_overlap);
    const Solution solution =
        solve(base, {"server.maxmemory", Goal::least, "1m", "50m", {"refused_writes == 0"}}, workers);
    for (const Trial& trial : solution.trials) {
        CAPTURE(trial.value);
        const Result direct = simulate(trial.result.scenario);
        CHECK(direct.series.maxmemory.front() == trial.key.amount);
        CHECK(trial.result.summary.refused_writes == direct.summary.refused_writes);
        CHECK(trial.result.series.used_memory == direct.series.used_memory);
        CHECK(trial.result.series.maxmemory == direct.series.maxmemory);
    }
}

TEST_CASE("so does a sample, and a run of a cluster") {
    Document base = document_of(small_overlap);
    base.set(GENERATE(as<std::string>{}, "one_in=4", "server.shards=2"));
    const Solution solution =
        solve(base, {"server.maxmemory", Goal::least, "1m", "50m", {"refused_writes == 0"}}, workers);
    for (const Trial& trial : solution.trials) {
        CAPTURE(trial.value);
        const Result direct = simulate(trial.result.scenario);
        CHECK(trial.result.summary.refused_writes == direct.summary.refused_writes);
        CHECK(trial.result.errors.summary.refused_writes == direct.errors.summary.refused_writes);
        CHECK(trial.result.series.maxmemory == direct.series.maxmemory);
    }
}

TEST_CASE("an interrupted search gives its best bracket") {
    const Question question{"server.maxmemory", Goal::least, "1m", "50m", {"refused_writes == 0"}};
    const auto interrupted_at = [&](double share) {
        const auto progress = [share](double done) {
            if (done >= share) throw Interrupted("interrupted");
        };
        solve(document_of(small_overlap), question, {.progress = progress});
    };
    CHECK_THROWS_WITH(interrupted_at(0), ContainsSubstring("no run had ended"));
    CHECK_THROWS_WITH(interrupted_at(0.6), ContainsSubstring("server.maxmemory lies between"));
}

TEST_CASE("the greatest whole number is exact, and a slower machine allows less") {
    const Document base = document_of(small_cliff);
    Question question{"keys.old.count", Goal::greatest, "1", "300", {"peak_dead_keys <= 37"}};
    CHECK(answer_of(solve(base, question, workers)).value == "37");

    question = {"keys.old.count", Goal::greatest, "1k", "50k", {"expiry_cpu_s < 1"}};
    const Solution solution = solve(base, question, workers);
    const Trial& slower = solution.trials.at(solution.slower_answer.value());
    CHECK(slower.key.amount < 0.9 * answer_of(solution).key.amount);
    CHECK(slower.result.scenario.machine.slowdown == 125);
}

TEST_CASE("a condition that is never met gives no answer") {
    const Solution solution =
        solve(document_of(small_cliff), {"server.hz", Goal::least, "1", "500", {"peak_dead_keys < 5"}}, workers);
    CHECK_FALSE(solution.answer);
    CHECK(solution.trials.size() > 10);
}

TEST_CASE("a narrow window is found, and called not monotonic") {
    const Question question{
        "keys.old.count", Goal::least, "100", "1100", {"peak_dead_keys > 550", "peak_dead_keys < 660"}};
    const Solution solution = solve(document_of(small_cliff), question, workers);
    CHECK(answer_of(solution).key.amount == Approx(556).margin(6));
    CHECK(solution.trials.at(solution.relapse.value()).key.amount >= 660);
}

TEST_CASE("a narrow window between too little memory and a kill is found") {
    const Document base =
        document_of(R"({"duration": 20, "server": {"maxmemory-policy": "allkeys-lru"}, "machine": {"memory": "45mb"},
        "keys": {"k": {"count": 6000, "preloaded": false, "value_bytes": 10000}},
        "clients": {"r": {"command": "get", "pick": "uniform", "refill": 0, "rate": 3000}}})");
    const Solution solution =
        solve(base, {"server.maxmemory", Goal::least, "5mb", "200mb", {"hit_rate >= 20%"}, 1}, workers);
    REQUIRE(solution.answer);
    CHECK(solution.trials[*solution.answer].key.amount < 40e6);
}

TEST_CASE("a value that moves the trouble past the end is no answer") {
    Document base = document_of(small_cliff);
    base.set("duration=40s");
    const std::string path = GENERATE("keys.old.ttl.at", "keys.old.ttl.jitter");
    const Solution solution = solve(base, {path, Goal::least, "20s", "1h", {"peak_dead_keys < 200"}}, workers);
    CHECK_FALSE(solution.answer);
    CHECK(std::ranges::any_of(solution.trials,
                              [](const Trial& trial) { return trial.result.expectations.at(0).run_on_to_s > 40; }));
}

TEST_CASE("keys that are always renewed put nothing off, and the same keys do until their TTL has had its time") {
    const auto solved = [](std::string_view ttl) {
        Document base =
            document_of(R"({"duration": 30, "keys": {"k": {"count": 200, "value_bytes": 10000, "age": "fresh"}},
                                        "clients": {"w": {"command": "set", "pick": "uniform", "rate": 2000}}})");
        base.set("keys.k.ttl", std::string(ttl));
        return solve(base, {"server.maxmemory", Goal::least, "1m", "50m", {"refused_writes == 0"}}, workers);
    };
    CHECK(solved("5").answer);
    CHECK_FALSE(solved("1d").answer);
}

TEST_CASE("a writer that the end of the run cuts off is no answer") {
    Document base = document_of(small_overlap);
    base.set("clients.writer.limit=40k");
    const Question question = GENERATE(Question{"clients.writer.start", Goal::least, "20s", "5m"},
                                       Question{"clients.writer.rate", Goal::greatest, "1", "5000"});
    CHECK_FALSE(
        solve(base, {question.path, question.goal, question.low, question.high, {"refused_writes == 0"}}, workers)
            .answer);
}

TEST_CASE("a question that cannot be asked is refused") {
    const Document base = document_of(small_cliff);
    CHECK_THROWS_WITH(solve(base, {"server.hz", Goal::least, "50", "5", {"drain_s < 1"}}, workers),
                      ContainsSubstring("less than"));
    CHECK_THROWS_WITH(solve(base, {"server.hz", Goal::least, "5", "50", {"drain < 1"}}, workers),
                      ContainsSubstring("drain_s"));
    CHECK_THROWS_WITH(solve(base, {"server.version", Goal::least, "redis-7.0", "redis-8.8", {"drain_s < 1"}}, workers),
                      ContainsSubstring("not a number"));
}

}  // namespace
}  // namespace ttlsim
