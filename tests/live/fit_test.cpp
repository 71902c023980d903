// Fitting, with the model standing in for a server whose costs are known.
#include <fmt/format.h>

#include "live/calibration.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

using namespace ttlsim;

namespace {

std::string dump(int keys, int expired, double cpu_ms, int capped, std::string_view run_id = "abc") {
    return fmt::format(
        "# Server\r\nredis_version:7.2.4\r\nrun_id:{}\r\n# Stats\r\nexpired_keys:{}\r\n"
        "expired_time_cap_reached_count:{}\r\nexpire_cycle_cpu_milliseconds:{:.0f}\r\n"
        "# Keyspace\r\ndb0:keys={},expires={},avg_ttl=0\r\n",
        run_id, expired, capped, cpu_ms, keys, keys);
}

InfoFit fit(const std::string& before, const std::string& after) {
    return fit_slowdown(parse_info(before, "before"), parse_info(after, "after"));
}

}  // namespace

TEST_CASE("the fit finds the costs that made the readings") {
    Machine truth = bundled_machines().front();
    truth.growth = {{40'000, 0.6}, {base_keys, 1}};
    truth.costs.command *= 0.5;
    truth.costs.round_trip *= 1.5;
    truth.costs.lookup *= 2;
    truth.costs.reclaim *= 0.7;

    std::vector<Measurement> measurements;
    for (const Probe& probe : probes_for({.release = {Family::redis, "8.8.0"}})) {
        const bool is_changed = probe.name.find("PING") != std::string::npos || probe.name == "GET" ||
                                (probe.name.ends_with("k keys") && probe.keys() <= base_keys);
        if (!is_changed) continue;
        const double reading = probe.predict(truth).value();
        measurements.push_back({probe, {reading * 0.9, reading, reading * 3}});
    }
    const Machine fitted = fit_machine(measurements);
    for (double Costs::*cost : {&Costs::command, &Costs::round_trip, &Costs::lookup, &Costs::reclaim}) {
        CHECK(fitted.costs.*cost == Approx(truth.costs.*cost).epsilon(0.03));
    }
    CHECK(fitted.growth_at(40'000) == Approx(0.6).epsilon(0.03));
    CHECK(measurements.front().spread().value() == Approx(2.1));
}

TEST_CASE("two INFO dumps give the slowdown of the server that they came from") {
    Scenario cliff = expiry_probe(Settings(find_version("redis-7.2")), 300'000).scenario;
    cliff.machine.slowdown = 2.5;
    const double cpu_ms = simulate(cliff).summary.expiry_cpu_s.value() * 1000;
    const InfoFit found = fit(dump(300'000, 77, 1000, 5), dump(0, 300'077, 1000 + cpu_ms, 500));
    CHECK(found.machine.slowdown == Approx(2.5).epsilon(0.03));
    CHECK(found.doubts.empty());
}

TEST_CASE("dumps that cannot give a slowdown say why") {
    const std::string before = dump(300'000, 500, 10, 0);
    CHECK_THROWS_WITH(fit(before, before), ContainsSubstring("removed 0 keys"));
    CHECK_THROWS_WITH(fit(dump(0, 300'500, 400, 30), before), ContainsSubstring("wrong order"));
    CHECK_THROWS_WITH(fit(before, dump(0, 300'500, 400, 30, "xyz")), ContainsSubstring("run_id"));
    CHECK_THROWS_WITH(fit(before, dump(0, 300'500, 400, 0)), ContainsSubstring("live keys"));
    CHECK_THROWS_WITH(fit(before, "redis_version:5.0.14\nexpired_keys:90000\n"),
                      ContainsSubstring("after has no expire_cycle_cpu_milliseconds"));
}

TEST_CASE("calibrate writes a profile that a run takes") {
    const Sandbox sandbox;
    sandbox.write("before", dump(100'000, 0, 0, 0));
    sandbox.write("after", dump(0, 100'000, 400, 30));
    CHECK(sandbox.run("ttlsim calibrate --info before --info after -o m.json").status == 0);
    CHECK_THAT(sandbox.run("ttlsim run --keys 1000 --set machine.profile=m.json").out,
               ContainsSubstring("fitted to INFO"));
    CHECK(sandbox.run("ttlsim calibrate --info before --info after -o after").status == 2);
    CHECK(sandbox.run("ttlsim calibrate --info before").status == 2);
}
