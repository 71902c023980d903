// A run that pauses, is read and goes on is the run that does not, on seeded random scenarios.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/random.hpp"
#include "fixtures/documents.hpp"
#include "report/result_json.hpp"
#include "run/run.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

/// Twenty busy seconds, with forks, queues, eviction, field TTLs and values that are freed in the background.
Document busy_server(Random& random) {
    Document scenario = document(R"json({
      "duration": 20, "warmup": 2, "sample_every": "250ms", "machine": {"snapshot_rate": "2mb"},
      "server": {"replicas": 1, "subscribers": 1, "notify-keyspace-events": "Ex", "active-defrag-ignore-bytes": "1kb"},
      "keys": {"old": {"count": 9000, "value_bytes": 200}, "new": {"value_bytes": {"median": 300, "sigma": 1}},
               "big": {"count": 40, "type": "set", "elements": 3000, "value_bytes": 8, "ttl": "25s"},
               "carts": {"count": 200, "type": "hash", "elements": 5, "value_bytes": 30, "ttl": "30s", "field_ttl": "12s"}},
      "clients": {"maker": {"command": "set", "keys": "new", "rate": 300, "arrivals": "poisson"},
                  "reader": {"command": "get", "keys": "old", "pick": {"zipf": 1}, "rate": 200, "refill": "3ms"},
                  "shop": {"keys": "carts", "pick": "uniform", "rate": 50,
                           "send": ["HSET {key} {oneof:8:6} {value:30}", "HPEXPIRE {key} {ttl_ms} FIELDS 1 {same}"]}}})json");
    const auto draw = [&](std::string_view path, std::initializer_list<std::string_view> values) {
        scenario.set(path, std::string(std::data(values)[random.below(values.size())]));
    };
    scenario.set("seed", std::to_string(random.below(1000)));
    draw("one_in", {"1", "1", "2"});
    draw("server.version", {"redis-7.4", "redis-8.8", "valkey-9.1"});
    draw("server.shards", {"null", "null", "2"});
    draw("server.maxmemory", {"0", "8mb"});
    draw("server.maxmemory-policy", {"noeviction", "allkeys-lru", "volatile-ttl", "allkeys-random"});
    draw("server.lazyfree-lazy-expire", {"yes", "no"});
    draw("server.activedefrag", {"yes", "no"});
    draw("server.save", {"4 1", "3600 1"});
    draw("server.replica-rate", {"0", "20kb"});
    draw("machine.slowdown", {"1", "100"});
    draw("clients.maker.connections", {"1", "5"});
    draw("changes", {"null", R"([{"at": 7, "server": {"hz": 50, "maxmemory": "7mb"}}])"});
    for (const std::string_view path : {"keys.old.ttl", "keys.new.ttl"})
        draw(path, {"3", "40", R"({"at": 14})", R"({"every": 5, "jitter": 1})"});
    return scenario;
}

/// Few commands or none: ticks are skipped, shards stay unlisted, and the run may have no duration.
Document quiet_server(Random& random) {
    Document scenario = document(R"({"one_in": 1, "server": {"hz": 100, "maxmemory-policy": "allkeys-random"},
      "keys": {"few": {"count": 40, "ttl": "5m"}, "many": {"count": "20k"}}})");
    scenario.set("seed", std::to_string(random.below(1000)));
    if (random.below(2) == 0) scenario.set("duration=6m");
    if (random.below(2) == 0) scenario.set("server.version=redis-6.2");
    if (random.below(2) == 0) scenario.set(R"(keys.many.ttl={"at": "4m"})");
    if (random.below(2) == 0) {
        scenario.set(R"(clients.burst={"command": "set", "keys": "many", "start": "2m", "limit": 3000})");
        scenario.set("changes", R"([{"at": "3m", "server": {"maxmemory": "3mb"}}])");
    }
    return scenario;
}

/// Anywhere before `end`, to the nanosecond.
std::vector<Instant> pauses_before(double end_s, Random& random) {
    std::vector<Instant> pauses(9);
    std::ranges::generate(pauses, [&] { return run_start + from_seconds(random.fraction() * end_s); });
    std::ranges::sort(pauses);
    return pauses;
}

TEST_CASE("a run that is advanced in ten steps gives the same bytes as one that is not") {
    Json seen = Json::object();
    for (std::uint64_t seed = 1; seed <= 40; ++seed) {
        Random random(seed, "steps");
        const Document drawn = seed % 4 == 0 ? quiet_server(random) : busy_server(random);
        CAPTURE(seed, drawn.json().dump());
        const Result straight = simulate(drawn.read());
        Run run(drawn.read(), chosen_one_in(drawn.read()));
        for (const Instant pause : pauses_before(*straight.summary.duration_s, random))
            CHECK(run.advance_to(pause).summary.duration_s == to_seconds(pause));
        CHECK(Json::diff(result_json(run.advance_to(never)), result_json(straight)) == Json::array());

        const Json summary = summary_json(straight.summary);
        for (const auto& [name, value] : summary.items()) seen[name] = seen.value(name, false) || value > 0;
    }
    for (const char* name : {"forks", "evicted_live", "refused_writes", "expired_fields", "defrag_cpu_s", "still_dead"})
        CHECK(seen.at(name) == true);
}

TEST_CASE("as a run goes on, each figure does what its nature says") {
    for (std::uint64_t seed = 1; seed <= 12; ++seed) {
        Random random(seed, "natures");
        Document drawn = busy_server(random);
        drawn.set("one_in=1");
        CAPTURE(seed, drawn.json().dump());
        Run run(drawn.read(), chosen_one_in(drawn.read()));
        Summary before;
        for (const Instant pause : pauses_before(to_seconds(*drawn.read().duration), random)) {
            const Summary now = run.advance_to(pause).summary;
            for (const auto& field : summary_fields()) {
                CAPTURE(field.name);
                const Figure earlier = before.*field.member;
                if (field.member == &Summary::full_s && earlier > before.duration_s) continue;  // a forecast
                if (earlier && field.nature == Nature::first) CHECK(now.*field.member == earlier);
                if (earlier && field.nature != Nature::level) CHECK(now.*field.member >= earlier);
            }
            before = now;
        }
    }
}

/// A turn that runs past the end leaves the account of dead keys at the end, so its means and peaks may differ by that.
void check_same_run(const Result& one, const Result& other) {
    const Summary& all = one.summary;
    const double deaths_in_a_turn = (*all.expired_active + *all.expired_lazy + *all.expired_fields + *all.still_dead) /
                                    *all.duration_s * *all.longest_pause_ms / 1e3;
    for (const auto& field : summary_fields()) {
        CAPTURE(field.name);
        const Figure figure = one.summary.*field.member;
        if (field.member == &Summary::full_s && figure > one.summary.duration_s) continue;
        REQUIRE(figure.has_value() == (other.summary.*field.member).has_value());
        const bool is_of_the_dead = field.name.find("dead") != std::string_view::npos;
        if (figure && !is_of_the_dead && one.scenario.machine.slowdown == 1)
            CHECK(figure == other.summary.*field.member);
        const double margin = field.unit == Unit::count ? 1 + deaths_in_a_turn : 1;
        if (figure) CHECK(*figure == Approx(*(other.summary.*field.member)).epsilon(0.02).margin(margin));
    }
    CHECK(one.series.used_memory == other.series.used_memory);
    CHECK(one.series.footprint == other.series.footprint);
}

TEST_CASE("a reading is the result of a run of that length, before the end and past it") {
    for (std::uint64_t seed = 1; seed <= 12; ++seed) {
        Random random(seed, "lengths");
        Document drawn = busy_server(random);
        CAPTURE(seed, drawn.json().dump());
        const auto straight = [&](std::string_view duration) {
            drawn.set("duration", std::string(duration));
            return simulate(drawn.read());
        };
        drawn.set("duration=10");
        Run run(drawn.read(), chosen_one_in(drawn.read()));
        check_same_run(run.advance_to(run_start + 6s), straight("6"));
        run.advance_to(never);
        run.lengthen(22s);
        const Result longer = run.advance_to(never);
        CHECK(longer.scenario.duration == 22s);
        check_same_run(longer, straight("22"));
    }
}

}  // namespace
}  // namespace ttlsim
