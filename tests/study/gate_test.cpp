#include "run/gate/gate.hpp"

#include <fmt/format.h>

#include "fixtures/small_scenarios.hpp"
#include "run/gate/condition.hpp"
#include "study/solve.hpp"
#include "study/sweep.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

/// Ten keys of a kilobyte a second, each for a minute, need a tenth of the memory.
Document logins(std::initializer_list<std::string_view> settings = {}) {
    Document document = document_of(R"({
      "duration": "3m", "server": {"maxmemory": "8mb", "maxmemory-policy": "volatile-lru"},
      "keys": {"session": {"value_bytes": 1000, "ttl": "1m"}},
      "clients": {"login": {"command": "set", "rate": 10}}, "expect": ["evicted_live == 0"]})");
    for (const std::string_view setting : settings) document.set(setting);
    return document;
}

Expectation decided(const Document& document) {
    return simulate_and_decide(document.read()).expectations.at(0);
}

TEST_CASE("a run whose memory has settled is judged as it is") {
    const Expectation expectation = decided(logins());
    CHECK(expectation.met);
    CHECK_FALSE(expectation.run_on_to_s);
}

TEST_CASE("trouble past the end of the run misses the gate, and its absence meets it") {
    const Result result = simulate_and_decide(logins({"keys.session.ttl=1h"}).read());
    CHECK(result.summary.evicted_live == 0);
    CHECK(result.summary.duration_s == 180);
    CHECK_FALSE(result.expectations.at(0).met);
    CHECK(result.expectations.at(0).value > 0);

    const Expectation fits = decided(logins({"keys.session.ttl=5m"}));
    CHECK(fits.met);
    CHECK(fits.run_on_to_s > 300);
}

TEST_CASE("growth is seen even where the run's memory is level or falls") {
    const std::string_view cause = GENERATE(
        R"(clients.login.rate={"low": 0.1, "high": 300, "period": "1h", "peak_at": "30m"})", "clients.login.start=4m");
    CHECK_FALSE(decided(logins({"keys.session.ttl=20m", cause})).met);
    CHECK_FALSE(decided(logins({"keys.session.ttl=1h", R"(keys.old={"count": 5000, "value_bytes": 1000, "ttl": "4m"})",
                                "clients.login.keys=session"}))
                    .met);
}

TEST_CASE("a TTL that changes is followed until its new level") {
    CHECK_FALSE(decided(logins({R"(changes=[{"at": "170s", "keys": {"session": {"ttl": "1h"}}}])"})).met);
}

TEST_CASE("a client that is switched off hides no writer") {
    const std::string_view clients =
        R"(clients={"off": {"command": "ping", "enabled": false}, "on": {"command": "set", "rate": 10}})";
    CHECK_FALSE(decided(logins({"keys.session.ttl=1h", clients})).met);
}

TEST_CASE("a writer with a stop or a limit is followed to its end, and no further") {
    const auto meets = [](std::string_view bound) { return decided(logins({"keys.session.ttl=1h", bound})).met; };
    CHECK(meets("clients.login.stop=5m"));
    CHECK(meets("clients.login.limit=3000"));
    CHECK_FALSE(meets("clients.login.stop=1d"));
    CHECK_FALSE(meets("clients.login.limit=1M"));
}

TEST_CASE("a tally of routine work is judged on the run that was asked for") {
    CHECK(decided(logins({"keys.session.ttl=1h", R"(expect=["commands < 2000"])"})).met);
}

TEST_CASE("a tally of fields is judged there too") {
    const Document carts = logins(
        {"server.version=redis-7.4", "duration=10s", R"(keys.cart={"count": 20, "type": "hash", "preloaded": false})",
         "clients.login.keys=session",
         R"(clients.add={"keys": "cart", "pick": "uniform", "rate": 50, "send": ["HSET {key} {unique:8} v", "HEXPIRE {key} 2 FIELDS 1 {unique:8}"]})",
         R"(expect=["expired_fields < 500"])"});
    CHECK(decided(carts).met);
}

TEST_CASE("a child or a buffer that is yet to take memory misses the gate, unless there is room for it") {
    const auto [server, tight] = GENERATE(table<std::string, std::string>(
        {{R"({"appendonly": "yes", "auto-aof-rewrite-min-size": "1mb"})", "62mb"},
         {R"({"save": "300 1"})", "62mb"},
         {R"({"replicas": 1, "replica-rate": "50kb"})", "100mb"},
         {R"({"replicas": 1, "repl-backlog-size": "200mb", "repl-backlog-used": 0})", "150mb"}}));
    CAPTURE(server);
    Document document = document_of(R"({
      "duration": "20s", "machine": {"snapshot_rate": "1mb"}, "keys": {"page": {"count": "40k", "value_bytes": 1000}},
      "clients": {"edit": {"command": "set", "pick": "uniform", "rate": 500}}, "expect": ["oom_killed_s == never"]})");
    document.set("server", server);
    document.set("machine.memory", tight);
    const Result result = simulate_and_decide(document.read());
    CHECK_FALSE(result.summary.oom_killed_s);
    CHECK_FALSE(result.expectations.at(0).met);
    CHECK(result.expectations.at(0).undecided.empty());
    CHECK(result.summary.needed_memory > static_cast<double>(result.scenario.machine.memory));

    document.set("machine.memory", "2gb");
    CHECK(decided(document).met);
}

TEST_CASE("keys with no TTL are not blamed where nothing makes them") {
    const Result result =
        simulate(logins({"keys.session.ttl=1h", R"(keys.old={"count": 100})", "clients.login.keys=session"}).read());
    CHECK_THAT(result.unsettled.value().cause, ContainsSubstring("login") && !ContainsSubstring("no TTL"));
}

TEST_CASE("a sequel settles once, and can go back to a shorter length") {
    const Scenario scenario =
        logins({"server.maxmemory=0", "keys.session.ttl=none", "machine.memory=100gb", "duration=2s"}).read();
    Sequel sequel(scenario, {});
    sequel.settle({});
    const Figure settled_s = sequel.last().summary.duration_s;
    CHECK(sequel.decide({}).summary.duration_s == settled_s);
    sequel.run_on_to(4s, {});
    CHECK(sequel.last().summary.commands == 40);
}

TEST_CASE("memory that rises for ever misses a condition") {
    const Expectation expectation = decided(logins({"keys.session.ttl=none", "server.maxmemory=0"}));
    CHECK_FALSE(expectation.met);
    CHECK_THAT(expectation.doom, ContainsSubstring("session grows") && ContainsSubstring("no bound"));
}

TEST_CASE("keys that a volatile policy cannot evict end in refusals") {
    CHECK_FALSE(
        decided(logins({R"(keys.log={"value_bytes": 1000})", "clients.login.keys=session", "server.maxmemory=3mb",
                        R"(clients.append={"command": "set", "keys": "log", "rate": 10})",
                        R"(expect=["refused_writes == 0"])"}))
            .met);
}

TEST_CASE("solve finds the memory that the settled server needs") {
    const Solution solution = solve(logins({"keys.session.ttl=10m"}),
                                    {"server.maxmemory", Goal::least, "2mb", "20mb", {"evicted_live == 0"}, 1}, {});
    const Result settled = simulate(logins({"keys.session.ttl=10m", "duration=30m", "server.maxmemory=0"}).read());
    CHECK(solution.trials.at(solution.answer.value()).key.amount ==
          Approx(*settled.summary.peak_used_memory).epsilon(0.04));
}

TEST_CASE("an event that never happens is later than any time") {
    CHECK(decided(logins({"expect.0=first_eviction_s > 1d"})).met);
    CHECK(decided(logins({"expect.0=first_eviction_s == never"})).met);
    CHECK_FALSE(decided(logins({"expect.0=first_eviction_s < 1d"})).met);
    CHECK_FALSE(decided(logins({"keys.session.ttl=1h", "expect.0=first_eviction_s == never"})).met);
}

TEST_CASE("a killed server misses every condition, and solve finds the limit that it survives") {
    const Document document = logins({"keys.session.ttl=1h", "server.maxmemory=0", "server.save=600 1"});
    const Solution solution =
        solve(document, {"machine.memory", Goal::least, "20mb", "200mb", {"oom_killed_s == never"}, 1}, {});
    const Trial& answer = solution.trials.at(solution.answer.value());
    CHECK(answer.key.amount > 3600 * 10 * 1000);
    const Expectation short_of_it = solution.trials.at(solution.neighbour.value()).result.expectations.at(0);
    CHECK(short_of_it.run_on_to_s > 180);
    CHECK_FALSE(decided(logins({"machine.memory=2mb"})).met);
}

TEST_CASE("a TTL in a command counts, and so does a collection that crowds out a cache") {
    const auto with_ttl = [](std::string_view seconds) {
        const std::string client =
            fmt::format(R"(clients.login={{"rate": 10, "send": ["SET {{key}} {{value:1000}} EX {}"]}})", seconds);
        return decided(logins({"keys.session={}", client}));
    };
    CHECK(with_ttl("60").met);
    CHECK_FALSE(with_ttl("3600").met);

    CHECK_FALSE(
        decided(
            logins(
                {"server.maxmemory=1700kb", R"(keys.index={"count": 1, "preloaded": false})",
                 "clients.login.keys=session",
                 R"(clients.add={"keys": "index", "pick": "uniform", "rate": 20, "send": ["SADD {key} {unique:100}"]})",
                 "expect.0=refused_writes == 0"}))
            .met);
}

TEST_CASE("a condition within a sample's error is undecided, until a finer run decides it") {
    const Document document = logins({"clients.login.rate=1000", "clients.login.arrivals=poisson",
                                      "clients.login.stop=3m", "server.maxmemory=0", "one_in=16"});
    Scenario scenario = document.read();
    const Result sample = simulate(scenario);
    const double peak = *sample.summary.peak_used_memory;
    const double error = *sample.errors.summary.peak_used_memory;
    scenario.expect = {fmt::format("peak_used_memory < {}", peak + error / 2),
                       fmt::format("peak_used_memory < {}", peak + 2 * error)};
    Result result = simulate_and_decide(scenario);
    CHECK_FALSE(result.expectations.at(0).met);
    CHECK_THAT(result.expectations.at(0).undecided, ContainsSubstring("one key in 16"));
    CHECK(result.expectations.at(1).met);

    sharpen(result);
    CHECK(result.expectations.at(0).undecided.empty());
    CHECK(result.expectations.at(0).one_in < 16);

    // Nothing is evicted just under the limit, but a sample cannot show that.
    scenario.server.maxmemory = std::llround(peak + error / 2);
    scenario.expect = {"evicted_live == 0", "first_eviction_s == never"};
    for (const Expectation& each : simulate_and_decide(scenario).expectations) CHECK(each.is_blurred);
}

TEST_CASE("a sweep's samples share one N, in every shard") {
    const Document week = logins({"duration=7d", "keys.session.ttl=1d", "server.maxmemory=0"});
    const Grid grid{{{"clients.login.rate", {"2k", "8k"}}}};
    const Sweep sweep = plan_sweep(week, grid);
    const auto one_in = sweep.cells.at(0).runs.at(0).scenario.one_in;
    CHECK(one_in > 1U);
    CHECK(sweep.cells.at(1).runs.at(0).scenario.one_in == one_in);
    CHECK(plan_sweep(week, grid, {2, 2}).cells.at(0).runs.at(0).scenario.one_in == one_in);
}

TEST_CASE("a figure is shown in its condition's unit, on the right side of the bound") {
    CHECK(Condition("peak_used_memory < 200mb").spell(208e6) == "198mb");
    CHECK(Condition("peak_used_memory < 200mb").spell(209.7e6) == "199.99mb");
    CHECK(Condition("drain_s < 2m").spell(90) == "1.5m");
    CHECK(Condition("drain_s < 30").spell(22.84) == "22.8 s");
    CHECK(Condition("expiry_cpu_share < 10%").spell(0.25) == "25%");
    CHECK(Condition("hit_rate > 95%").spell(0.95012) == "95.01%");
    CHECK(Condition("refused_writes == 0").spell(2e6) == "2.00M");
}

TEST_CASE("an output never replaces a file that was read") {
    const std::string command = GENERATE(
        "run s.json --set machine.profile=m.json -o m.json", "show s.json --set machine.profile=m.json -o link.json",
        "sweep s.json --vary machine.profile=reference,m.json -o m.json",
        "advise s.json --set machine.profile=m.json -o m.json",
        "solve s.json --set machine.profile=m.json --min server.hz --between 1,9 --until 'drain_s < 9' -o m.json",
        "run - -o s.json < s.json", "show s.json --set clients.c.trace=trace -o trace",
        "sweep s.json --set clients.c.trace=x --vary clients.c.trace=trace -o trace", "import --conf a.conf -o more");
    const Sandbox box;
    box.write("s.json", small_cliff);
    box.write("m.json", read_whole(TTLSIM_SOURCE_DIR "/tests/scenario/format-1/machine.json"));
    box.write("trace", "time,op,key\n0,set,a\n");
    box.write("a.conf", "include more\n");
    box.write("more", "hz 20\n");
    const Outcome outcome = box.run(fmt::format(
        "ln -s m.json link.json; sums=$(cksum *); ttlsim {}; echo $?; test \"$sums\" = \"$(cksum *)\"", command));
    CAPTURE(command);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == "2\n");
    CHECK_THAT(outcome.err, ContainsSubstring("also an input"));
}

TEST_CASE("no output holds a raw control character, and any name can be set") {
    const Sandbox box;
    box.write("s.json", R"({"machine": {"slowdown": 100},
      "keys": {"a=b[0]\u001b[31m\u009b\u202e": {"count": "20k", "value_bytes": 200, "ttl": {"at": "20s"}}}})");
    const std::string text = box.run(
                                    "set -e; ttlsim show s.json; ttlsim run s.json -o -; ttlsim advise s.json -o a.csv "
                                    "--plot a.html; cat a.csv a.html")
                                 .out;
    CHECK_THAT(text, ContainsSubstring("</html>"));
    for (const char* raw : {"\x1b", "\xc2\x9b", "\xe2\x80\xae"}) CHECK(text.find(raw) == std::string::npos);
    const Outcome again =
        box.run("eval \"ttlsim run s.json -o - $(ttlsim advise s.json | grep -m1 -e '--set.*jitter')\"");
    CHECK_THAT(again.out, ContainsSubstring("\"jitter\""));
}

}  // namespace
}  // namespace ttlsim
