#include "scenario/metrics/metrics.hpp"

#include <fmt/format.h>

#include "fixtures/documents.hpp"
#include "run/history.hpp"
#include "run/run.hpp"
#include "scenario/writer.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

Metrics metrics_from(const std::string& text, const std::optional<std::string>& from = {}) {
    const Sandbox sandbox;
    sandbox.write("m", text);
    return read_metrics(sandbox.path("m"), from);
}

std::string range_answer(const std::string& series) {
    return R"({"status": "success", "data": {"resultType": "matrix", "result": [)" + series + "]}}";
}

TEST_CASE("every form of one history gives the same readings") {
    const std::string text =
        GENERATE(as<std::string>{}, range_answer(R"({"metric": {"__name__": "redis_memory_used_bytes", "job": "r"},
                         "values": [[1000, "1048576"], [1060, "2097152"], [1090, "NaN"], [1120, "1572864"]]},
                        {"metric": {"__name__": "redis_evicted_keys_total"}, "values": [[1000, "70"], [1060, "1270"], [1120, "600"]]})"),
                 "sep=,\r\n\"Time\",\"redis_memory_used_bytes{job=\"\"r\"\", "
                 "a=\"\"b\"\"}\",\"rate(redis_evicted_keys_total[1m])\"\r\n"
                 "2026-03-01 23:59:00,1 MiB,3 ops/s\r\n2026-03-02 00:00:00,2 MiB,20 ops/s\r\n2026-03-02 00:01:00,1.50 "
                 "MiB,10 ops/s\r\n",
                 "Id,m1,m2\nStatusCode,Complete,Complete\nMessages,,\nFull label,c-001 BytesUsedForCache,c-001 "
                 "Evictions\nLabel,BytesUsedForCache,Evictions\n"
                 "2026/03/01 00:02:00,1572864,5\n2026/03/01 00:01:00,2097152,600\n2026/03/01 00:00:00,1048576,1200\n",
                 "Series;Time;Value\nused_memory;2026-03-01T01:00:00+01:00;1048576\nused_memory;2026-03-01T00:01:00Z;"
                 "2097152\nused_memory;2026-03-01T00:02:00.000Z;1572864,0\n"
                 "evicted_keys;1772323200000;0\nevicted_keys;1772323260000;1200\nevicted_keys;1772323320000;1800\n",
                 "evicted_keys,Timestamp,used_memory\n0,100,1048576\n1200,160,2097152\n1800,220,1572864\n",
                 "Cache, March\n\ntime,used_memory,evicted_keys\n3/1/2026 11:59 AM,\"1,048,576\",0\n,,\n3/1/2026 12:00 "
                 "PM,2.097152E+06,\"1,200\"\n3/1/2026 12:01 PM,1572864,1800\nTotal,1,1\n");
    CAPTURE(text);
    const Metrics metrics = metrics_from(text);
    REQUIRE(metrics.metrics.size() == 2);
    CHECK(metrics.find(Quantity::used_memory)->series.t_s == std::vector<double>{0, 60, 120});
    CHECK(metrics.find(Quantity::used_memory)->series.values == std::vector<double>{1048576, 2097152, 1572864});
    CHECK(metrics.find(Quantity::evicted)->series.values == std::vector<double>{0, 1200, 1800});
}

TEST_CASE("databases add up, and servers only in a cluster") {
    const Metrics keys =
        metrics_from("time,redis_db_keys db0,redis_db_keys db1,redis_db_keys_expiring\n0,5,,1\n9,6,2,1\n20,7,3,1\n");
    CHECK(keys.find(Quantity::keys)->series.values == std::vector<double>{5, 8, 10});
    CHECK(keys.unknown == std::vector<std::string>{"redis_db_keys_expiring"});
    CHECK_NOTHROW(check_servers(keys, small().read()));

    const Metrics two = metrics_from("time,a used_memory,b used_memory\n0,5,5\n9,6,6\n");
    CHECK_THROWS_WITH(check_servers(two, small().read()), ContainsSubstring("one metric 2 times"));
    CHECK_NOTHROW(check_servers(two, small({"server.shards=2"}).read()));
}

TEST_CASE("history can start later in its file") {
    const Metrics later = metrics_from("time,dbsize\n2026-03-01 00:00,1\n2026-03-01 00:01,2\n2026-03-01 00:03,3\n",
                                       "2026-03-01T00:01:00Z");
    CHECK(later.find(Quantity::keys)->series.t_s == std::vector<double>{0, 120});
}

TEST_CASE("metrics that could be misread are refused with the cause") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"", "is neither"},
        {"time,cpu\n0,1\n1,2\n", "it has \"cpu\""},
        {"time,dbsize\n0,1\n1,many\n", "m:3: column 2"},
        {"time,dbsize\n0,1\n1x,2\n", "m:3: \"1x\" is not a time"},
        {"time,dbsize\n01/02/2026 00:00,1\n02/02/2026 00:00,2\n", "its day or its month first"},
        {"time;dbsize\n0;1.234\n1;2\n", "a decimal or thousands"},
        {"time,dbsize\n46082.5,1\n46082.6,2\n", "a spreadsheet's count of days"},
        {"used_memory,dbsize\n5,1\n6,2\n", "a column of times"},
        {"time,dbsize\n0,1\n0,2\n", "two readings at one time"},
        {"time,expired_keys\n0,5\n1,4\n2,6\n3,5\n", "should be a running total"},
        {R"({"status": "error", "error": "bad step"})", "bad step"},
        {R"({"data": {"resultType": "vector"}})", "query_range"},
        {range_answer(""), "no series matched"},
        {range_answer(R"({"metric": {}, "values": []})"), "without rate()"},
    }));
    CHECK_THROWS_WITH(metrics_from(text), ContainsSubstring(cause));
}

TEST_CASE("a client follows a file's rates, over and over, and its result needs the file no more") {
    const Sandbox sandbox;
    sandbox.write("m.csv", "time,keyspace_hits,keyspace_misses\n0,0,0\n10,900,100\n20,900,100\n30,5000,1000\n");
    const Scenario scenario =
        document(fmt::format(R"({{"duration": 40, "keys": {{"k": {{"count": 10}}}}, "clients": {{"c": {{
        "command": "get", "pick": "uniform", "rate": {{"file": "{}", "metric": "reads", "times": 0.5}}}}}}}})",
                             sandbox.path("m.csv").string()))
            .read();
    const Json written = scenario_json(scenario);
    CHECK(written["clients"]["c"]["rate"] == Json::parse(R"({"every": "10s", "steps": [50, 0, 250]})"));
    const Result result = simulate(document(format_json(written)).read());
    const TimeSeries hits{result.series.t_s, result.series.keyspace_hits};
    CHECK(hits.at(19) == Approx(500).margin(2));
    CHECK(hits.at(30) == Approx(3000).margin(2));
    CHECK(hits.at(40) == Approx(3500).margin(2));
}

TEST_CASE("the errors against history have their size and their sign") {
    Result run;
    run.series = {.t_s = {0, 10, 20},
                  .used_memory = {100, 100, 100},
                  .keyspace_hits = {0, 30, 60},
                  .keyspace_misses = {0, 10, 20}};
    const History history = compare_with_history(
        run, metrics_from(
                 "time,used_memory,keyspace_hits,keyspace_misses\n5,100,7,7\n15,50,47,47\n25,90,87,87\n35,1,99,99\n"));
    REQUIRE(history.rows.size() == 4);
    CHECK(history.rows[0].error().value() == Approx(0.25));
    CHECK(history.rows[0].worst_error == 1);
    CHECK(history.rows[0].worst_at_s == 10);
    CHECK(history.rows[1].error().value() == Approx(-0.25));
    CHECK(history.rows[3].error().value() == Approx(0.25));
    CHECK_THAT(history.notes.at(0), ContainsSubstring("ends before"));
}

}  // namespace
}  // namespace ttlsim
