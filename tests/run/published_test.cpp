// The published experiment and the public reports of docs/accuracy.md.
#include "fixtures/running.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

/// The error that docs/accuracy.md states for a row, misses included. It may move by a point either way, no more.
auto percent(double stated) {
    return Approx(stated).margin(1);
}

double percent_off(double model, double published) {
    return 100 * (model / published - 1);
}

double drain_off(const Result& result, double published_s) {
    return percent_off(figure(result, "drain_s"), published_s);
}

TEST_CASE("the published drains that the machine profiles are fitted to") {
    const Result idle = run("cliff-5m-expireat");
    CHECK(drain_off(idle, 22.8) == percent(0));
    CHECK(drain_off(run("cliff-5m-expireat", {"keys.rollups.count=1M"}), 3.2) == percent(2));
    CHECK(drain_off(run("managed-valkey-1m"), 7.5) == percent(-1));

    // No fit bears on the memory.
    CHECK(percent_off(at(idle, &Series::used_memory, 49.9) - idle.series.used_memory.front(), 810e6) == percent(0));
    CHECK(percent_off(at(idle, &Series::dbsize, 50.1), 4'980'513) == percent(0));
}

TEST_CASE("the published drains that the model predicts") {
    CHECK(drain_off(run("cliff-5m-expireat", {"server.hz=100"}), 13.7) == percent(2));
    CHECK(drain_off(run("cliff-5m-scan"), 5.1) == percent(0));
    CHECK(drain_off(run("staggered-1m"), 1.1) == percent(-8));
}

TEST_CASE("the published run that refuses writes") {
    const Result result = run("noeviction-4m");
    CHECK(percent_off(at(result, &Series::used_memory, 0.5), 504e6) == percent(0));
    CHECK(percent_off(at(result, &Series::used_memory, 30), 593e6) == percent(0));
    CHECK(percent_off(at(result, &Series::dbsize, 31.2), 3'723'296) == percent(-2));
    CHECK(percent_off(at(result, &Series::used_memory, 31.2), 558e6) == percent(-2));
    CHECK(percent_off(at(result, &Series::dbsize, 32.5), 3'374'872) == percent(-2));
    CHECK(percent_off(at(result, &Series::used_memory, 32.5), 512e6) == percent(-2));
    CHECK(percent_off(figure(result, "clients.writer.first_accepted_s") - 30, 2.5) == percent(-11));
}

TEST_CASE("the published run that evicts, whose limit the post does not give") {
    const Result bundled = run("lru-4m");
    CHECK(figure(bundled, "evicted_live") == 0);
    CHECK(percent_off(figure(bundled, "evicted_dead"), 334'076) == percent(39));
    const Result roomier = run("lru-4m", {"changes.0.server.maxmemory=540m"});
    CHECK(figure(roomier, "evicted_live") == 0);
    CHECK(percent_off(figure(roomier, "evicted_dead"), 334'076) == percent(-1));
}

TEST_CASE("a thousand dead keys wait longer among more live ones") {
    const auto among = [](const std::string& live) {
        return run("hidden-among-live", {"keys.dying.count=1000", "keys.lasting." + live, "duration=210"});
    };
    CHECK(figure(among("ttl=null"), "notify_delay_p50_s") < 0.2);
    CHECK(figure(among("count=10k"), "notify_delay_p50_s") == Approx(16.5).epsilon(0.25));
    CHECK(figure(among("count=100k"), "expired_active") == Approx(416).epsilon(0.2));
}

TEST_CASE("a slow SCAN lets dead keys pile up, and a fast one clears them") {
    const auto dead_at_the_end = [](const std::string& scanner) {
        return figure(run("scan-starves-expiry", {"clients.scanner." + scanner}), "still_dead");
    };
    const double unscanned = dead_at_the_end("enabled=false");
    CHECK(dead_at_the_end("rate=2") > 5 * unscanned);
    CHECK(dead_at_the_end("rate=50") < unscanned / 2);
}

TEST_CASE("short TTLs among as many long ones outstay the writes by minutes") {
    const auto drain = [](const std::string& long_ttl) {
        return figure(run("long-then-short", {"keys.lasting.count=1M", "keys.brief.count=1M", long_ttl}), "drain_s");
    };
    CHECK(drain("keys.lasting.ttl.at=7d") > 100);
    CHECK(drain("keys.lasting.ttl=null") < 10);
}

TEST_CASE("a limit that no command meets evicts nothing, and the result says so") {
    const std::string full = R"({"duration": 1, "server": {"maxmemory": "1m", "maxmemory-policy": "allkeys-lru"},
                                 "keys": {"k": {"count": "20k"}}})";
    CHECK_THAT(run(full).warnings.at(0), Catch::Matchers::StartsWith("The run ended over maxmemory"));
    CHECK(run(full, {"clients.p.command=ping"}).warnings.empty());
}

TEST_CASE("steady churn is no drain") {
    CHECK_FALSE(run("twitter-52", {"duration=5m", "keys.objects.count=4M", "clients.app.rate=100"}).cut_short);
}

}  // namespace
}  // namespace ttlsim
