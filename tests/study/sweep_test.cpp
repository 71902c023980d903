#include "study/sweep.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "core/error.hpp"
#include "fixtures/small_scenarios.hpp"
#include "run/measure.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

using Values = std::vector<std::string>;

Values values_of(std::string_view vary) {
    return parse_axis(vary, document_of(small_cliff)).values;
}

TEST_CASE("a range takes the unit of its path") {
    CHECK(values_of("keys.old.ttl.jitter=0..2m:1m") == Values{"0s", "1m", "2m"});
    CHECK(values_of("server.maxmemory=10m..20m:10m") == Values{"10m", "20m"});
    CHECK(values_of("keys.old.count=1M..4M:x2") == Values{"1M", "2M", "4M"});
    CHECK(values_of("server.hz=1..3, 100") == Values{"1", "2", "3", "100"});
    CHECK(values_of("machine.slowdown=0.1..0.3:0.1") == Values{"0.1", "0.2", "0.3"});
}

TEST_CASE("commas inside JSON do not split a list") {
    CHECK(values_of(R"(keys.old.ttl={"at":"5s","jitter":"1s"},60s)") == Values{R"({"at":"5s","jitter":"1s"})", "60s"});
    CHECK(values_of(R"(description="a,\"b",../c)") == Values{R"("a,\"b")", "../c"});
}

TEST_CASE("a bad axis is refused with its cause") {
    CHECK_THROWS_WITH(values_of("server.hz"), ContainsSubstring("PATH=VALUES"));
    CHECK_THROWS_WITH(values_of("server.hz=10,,20"), ContainsSubstring("empty value"));
    CHECK_THROWS_WITH(values_of("server.hz=10,10"), ContainsSubstring("twice"));
    CHECK_THROWS_WITH(values_of("server.hz=20..10"), ContainsSubstring("must rise"));
    CHECK_THROWS_WITH(values_of("server.hz=1..10:0"), ContainsSubstring("never reaches"));
    CHECK_THROWS_WITH(values_of("keys.old.ttl.jitter=0..1m"), ContainsSubstring("needs a step"));
    CHECK_THROWS_WITH(values_of("server.hzz=1..3"), ContainsSubstring("did you mean \"hz\""));
    CHECK_THROWS_WITH(values_of("keys.old.count=1..1B"), ContainsSubstring("limit"));
}

TEST_CASE("a sweep is refused before any run if it is too large or a cell is bad") {
    const Document base = document_of(small_cliff);
    CHECK_THROWS_WITH(plan_sweep(base, {{{"server.hz", {"1", "2"}}}, max_sweep_runs}), ContainsSubstring("limit"));
    CHECK_THROWS_WITH(plan_sweep(base, {{{"server.hz", {"10", "900"}}}}), ContainsSubstring("server.hz=900"));
}

TEST_CASE("shards share out every run once") {
    const Grid grid{{{"server.hz", {"10", "20"}}, {"keys.old.count", {"1", "2", "3"}}}, 2};
    std::vector<std::string> runs;
    for (std::size_t number = 1; number <= 5; ++number) {
        for (const Cell& cell : plan_sweep(document_of(small_cliff), grid, {number, 5}).cells) {
            for (const Result& run : cell.runs) {
                runs.push_back(cell.settings[0].value + cell.settings[1].value + std::to_string(run.scenario.seed));
            }
        }
    }
    std::ranges::sort(runs);
    CHECK(runs ==
          Values{"1011", "1012", "1021", "1022", "1031", "1032", "2011", "2012", "2021", "2022", "2031", "2032"});
}

TEST_CASE("cells draw the same workload") {
    Document base = document_of(small_cliff);
    base.set("keys.old.ttl.jitter=1m");
    Sweep sweep = plan_sweep(base, {{{"server.hz", {"10", "100"}}}, 2});
    run_cells(sweep.cells, {.jobs = 3});
    const auto last_deadline = [&](std::size_t cell, std::size_t seed) {
        return sweep.cells[cell].runs[seed].summary.last_deadline_s.value();
    };
    CHECK(last_deadline(0, 0) == last_deadline(1, 0));
    CHECK(last_deadline(0, 1) == last_deadline(1, 1));
    CHECK(last_deadline(0, 0) != last_deadline(0, 1));
}

TEST_CASE("runs do not overlap beyond the memory budget") {
    std::atomic<int> running = 0;
    std::atomic<int> overlaps = 0;
    const std::vector scenarios(8, document_of(small_cliff).read());
    Rounds rounds({.jobs = 4, .memory = estimate_memory(scenarios.front())}, Look::close);
    // A run holds its share of the budget while it is studied.
    rounds.run(scenarios, [&](std::size_t /*index*/, Sequel& /*sequel*/, const Workers& /*workers*/) {
        if (++running > 1) ++overlaps;
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
        --running;
    });
    CHECK(overlaps == 0);
}

TEST_CASE("the memory budget allows for the longer runs that may follow") {
    Scenario leak = document_of(R"({"duration": "1m", "one_in": 1, "keys": {"k": {}},
        "clients": {"w": {"command": "set", "rate": "1k"}}})")
                        .read();
    const Bytes allowed = Sequel::most_memory(leak);
    CHECK(allowed > 100 * estimate_memory(leak));
    leak.duration = std::chrono::days{30};
    CHECK(allowed < estimate_memory(leak));
}

TEST_CASE("the first failure is the one reported, at any number of jobs") {
    const auto job_at = [](std::size_t index) {
        if (index > 2) throw InputError("later");
        return Job{0, [index](const Progress& /*progress*/) {
                       simulate(document_of(small_cliff).read());
                       if (index == 2) throw InputError("first");
                   }};
    };
    const unsigned jobs = GENERATE(1U, 8U);
    CHECK_THROWS_WITH(side_by_side(50, job_at, {.jobs = jobs}), "first");
}

TEST_CASE("the progress callback can abandon a batch") {
    Document endless = document_of(small_cliff);
    endless.set("duration=1000d");
    endless.set(R"(clients.reader={"command": "get", "keys": "old", "pick": "uniform"})");
    const Workers stopping{.jobs = 2, .progress = [](double) { throw std::runtime_error("stop"); }};
    Cell cell = cell_of(endless.read(), 4);
    CHECK_THROWS_WITH(run_cells({&cell, 1}, stopping), "stop");
}

TEST_CASE("a figure that was not reached ranks highest") {
    const auto range_of = [](const std::vector<Figure>& drains) {
        std::vector<Result> runs(drains.size());
        for (std::size_t seed = 0; seed < runs.size(); ++seed) runs[seed].summary.drain_s = drains[seed];
        return Measure(&Summary::drain_s).range(runs);
    };
    const FigureRange most = range_of(std::vector<Figure>{3, {}, 1});
    CHECK((most.low == 1 && most.median == 3 && !most.high));
    CHECK_FALSE(range_of(std::vector<Figure>{1, {}}).median);
    CHECK(range_of(std::vector<Figure>{4, 1, 2, 9}).median == 3);
}

}  // namespace
}  // namespace ttlsim
