// Replicas and subscribers that fall behind.

#include "fixtures/running.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

/// 10 MB of stream a second, to replicas that stall at 1 s.
const std::string stalling = R"({"duration": 20, "machine": {"snapshot_rate": "10m"},
    "server": {"version": "redis-7.2", "replicas": 2, "client-output-buffer-limit": "replica 20m 0 0"},
    "keys": {"k": {"count": "10k", "key_bytes": 12, "value_bytes": 960}},
    "clients": {"w": {"command": "set", "pick": "uniform", "rate": "10k", "pipeline": 10}},
    "changes": [{"at": 1, "server": {"replicas-stalled": true}}, {"at": 5, "server": {"replicas-stalled": false}}]})";

TEST_CASE("stalled replicas are cut off at their limit, and then need a full sync") {
    const Result result = run(stalling, {"machine.snapshot_rate=100m"});
    // The kernel takes the first 4 MB.
    CHECK(figure(result, "replica_cutoff_s") == Approx(1 + 2.4).margin(0.15));
    CHECK(figure(result, "peak_buffers") == 20e6);
    CHECK(figure(result, "replica_cutoffs") == 1);
    CHECK(figure(result, "full_syncs") == 1);
    CHECK(at(result, &Series::cow_bytes, 9.5) == 0);
    CHECK(std::ranges::max(result.series.cow_bytes) > 0);

    CHECK(figure(run(stalling, {"server.version=redis-6.2"}), "peak_buffers") == 2 * 20e6 + (1 << 20));
    CHECK(figure(run(stalling, {"server.repl-backlog-size=50m"}), "replica_cutoffs") == 0);
    CHECK(figure(run(stalling, {"server.client-output-buffer-limit=replica 0 1m 2"}), "replica_cutoff_s") ==
          Approx(1 + 0.5 + 2).margin(0.25));
    CHECK(figure(run(stalling, {"server.client-output-buffer-limit=replica 0 0 0", "server.repl-timeout=3"}),
                 "replica_cutoff_s") == Approx(4).margin(0.15));
}

TEST_CASE("a sync starts again if the stream fills the limit meanwhile, unless the replica holds it") {
    CHECK(figure(run(stalling), "full_syncs") == 2);
    CHECK(figure(run(stalling, {"server.version=redis-8.8"}), "full_syncs") == 1);
}

TEST_CASE("what slow replicas keep does not count toward maxmemory") {
    const Result result = run(stalling, {"server.maxmemory=15m"});
    CHECK(figure(result, "peak_used_memory") > 30e6);
    CHECK(figure(result, "refused_writes") == 0);
}

TEST_CASE("a flood of events fills a slow subscriber's buffer, which counts toward maxmemory, and is lost") {
    // Each event takes 73 bytes.
    const std::string flood = R"({"server": {"notify-keyspace-events": "Ex", "subscribers": 3, "subscriber-rate": 1000},
        "keys": {"k": {"count": "200k", "key_bytes": 20, "value_bytes": 1, "ttl": {"at": 1}}}})";
    const Result slow = run(flood, {"duration=10"});
    CHECK(figure(slow, "peak_buffers") == Approx(3 * (200e3 * 73 - 4e6)).epsilon(0.02));
    CHECK(figure(slow, "lost_events") == 0);
    CHECK(figure(run(flood, {"duration=10", "server.maxmemory=25m"}), "refusing_s") > 5);
    CHECK(figure(run(flood, {"server.subscriber-rate=0"}), "peak_buffers") == 0);

    // Over the soft limit for a minute. A run without a duration waits for that.
    const Result cut = run(flood, {"server.subscriber-rate=100"});
    CHECK(figure(cut, "subscriber_cutoff_s") == Approx(62).margin(1));
    CHECK(figure(cut, "lost_events") == Approx(200e3 - 6100 - 4e6 / 73).epsilon(0.01));
    CHECK(figure(cut, "final_used_memory") < 1e6);
}

}  // namespace
}  // namespace ttlsim
