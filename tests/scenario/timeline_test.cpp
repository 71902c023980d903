// Changes, pools, shards and samples in the scenario's and the result's formats.

#include "fixtures/documents.hpp"
#include "report/result_json.hpp"
#include "run/run.hpp"
#include "scenario/node.hpp"
#include "scenario/nodes.hpp"
#include "scenario/writer.hpp"
#include "support/catch.hpp"

namespace ttlsim {
namespace {

constexpr std::string_view changing_cluster = R"({
    "duration": "1m", "one_in": 4,
    "server": {"shards": {"east": 2, "west": 1}, "cluster-enabled": false},
    "keys": {"a": {"count": 9000, "preloaded": 3000, "ttl": "30s", "idle": ["1s", "1m"], "frequency": [0, 9], "shards": {"east": 1, "west": 5}}},
    "clients": {"w": {"command": "set", "pick": "uniform", "rate": 300, "connections": 3}},
    "changes": [{"at": 40, "clients": {"w": {"rate": 0, "ttl": "5s"}}},
                {"at": 20, "server": {"hz": 20}, "keys": {"a": {"ttl": {"after": 9, "jitter": 2}, "value_bytes": {"uniform": [1, 90]}}}}]
})";

TEST_CASE("a written scenario keeps its changes, pools and shards") {
    const Defaults defaults = GENERATE(Defaults::filled_in, Defaults::left_out);
    const Scenario scenario = document(changing_cluster).read();
    const Json written = scenario_json(scenario, defaults);
    CHECK(written.at("changes").size() == 2);
    CHECK(result_json(simulate(Document(written, "again").read())) == result_json(simulate(scenario)));
}

TEST_CASE("a sampled cluster's result reads back whole, and is the same on any number of threads") {
    const Scenario scenario = document(changing_cluster).read();
    const Json saved = result_json(simulate(scenario));
    CHECK(saved.at("one_in") == 4);
    CHECK(saved.at("errors").at("peak_used_memory") > 0);
    CHECK(saved.at("nodes").at("west").at("summary").at("commands") >
          saved.at("nodes").at("east").at("summary").at("commands"));
    CHECK(result_json(read_result(Node(saved, "result.json"))) == saved);
    CHECK(result_json(simulate(scenario, {.jobs = 3})) == saved);
}

TEST_CASE("the nodes of a cluster share out its keys, rates and slots exactly") {
    const std::vector<Scenario> nodes = nodes_of(small({"server.shards=3", "keys.rollups.count=2"}).read());
    std::uint64_t keys = 0;
    int slots = 0;
    double rate = 0;
    for (const Scenario& node : nodes) {
        CHECK(node.server.cluster_enabled);
        keys += node.keys[0].keys_at_start();
        slots += node.server.cluster_slots;
        rate += lasting_rate(node.clients[0].rate.value());
        CHECK(lasting_rate(node.clients[1].rate.value()) == 10);
    }
    CHECK(keys == 2);
    CHECK(slots == 16384);
    CHECK(rate == 100);
}

TEST_CASE("a mistake in a change, a pool, a shard or a sample is named") {
    const auto [assignment, message] = GENERATE(table<std::string, std::string>({
        {"one_in=3", "a power of two"},
        {"one_in=all", "\"auto\""},
        {"shards=3", "did you mean server.shards?"},
        {"server.shards=[0, 0]", "a weight above 0"},
        {"keys.a.shards=[1, 2, 3]", "3 weights for the 2 nodes"},
        {R"(keys.a.shards={"eest": 1})", "did you mean \"east\"?"},
        {"keys.a.shards=[1, 2]", "unknown node \"1\""},
        {"server.shards=null", "no effect without server.shards"},
        {"keys.a.preloaded=9001", "more than the group's count"},
        {R"(keys.a.idle=["1m", "1s"])", "from the lowest to the highest"},
        {"clients.w.connections=0", "from 1 to"},
        {"clients.w.rate=null", "changes[0].clients.w.rate: needs a rate"},
        {"clients.w.ttl=1s", "changes[1].keys.a.ttl: reaches no key"},
        {"changes.1.keys.aa.ttl=1s", "did you mean \"a\"?"},
        {"changes.1.keys.a.bytes_per_key=5", "must be \"value_bytes\""},
        {"changes.1.server.shards=4", "cannot change"},
        {"changes.0.clients=null", "changes nothing"},
    }));
    CHECK_THROWS_WITH(document(changing_cluster, {assignment}).read(), ContainsSubstring(message));
}

}  // namespace
}  // namespace ttlsim
