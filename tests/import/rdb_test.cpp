#include <fmt/format.h>

#include "core/error.hpp"
#include "imported.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "workload/round.hpp"

namespace ttlsim {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t created_ms = 1'700'000'000'000;

std::string bytes(std::initializer_list<int> values) {
    std::string result;
    for (const int value : values) result += static_cast<char>(value);
    return result;
}

/// Of up to 63 bytes.
std::string text(const std::string& content) {
    return static_cast<char>(content.size()) + content;
}

std::string little_endian(std::uint64_t number) {
    std::string result;
    for (unsigned shift = 0; shift < 64; shift += 8) result += static_cast<char>(number >> shift);
    return result;
}

std::string deadline(std::int64_t after_ms) {
    return '\xfc' + little_endian(static_cast<std::uint64_t>(created_ms + after_ms));
}

std::string key(int type, const std::string& value) {
    return static_cast<char>(type) + text("k") + value;
}

/// With a CRC-64 made bit by bit, from its definition.
std::string dump(const std::string& magic, const std::string& records) {
    const std::string body = magic + '\xfa' + text("ctime") + text("1700000000") + records + '\xff';
    std::uint64_t crc = 0;
    for (const char byte : body) {
        crc ^= static_cast<std::uint8_t>(byte);
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x95ac9329ac4bc9b5U);
    }
    return body + little_endian(crc);
}

Import import_dump(const std::string& content) {
    static const Sandbox sandbox;
    sandbox.write("dump.rdb", content);
    return import_scenario({.rdbs = {sandbox.path("dump.rdb")}});
}

std::string zeros(std::size_t count) {
    return std::string(count, '\0');
}

std::string module_data() {
    return bytes({2, 7, 3}) + zeros(4) + bytes({4}) + zeros(8) + bytes({5}) + text("abc") + bytes({0});
}

std::string stream_value(int revision) {
    const std::string id = zeros(16);
    std::string value = bytes({1}) + text(id) + text(zeros(20)) + bytes({3}) + zeros(revision >= 2 ? 7 : 2);
    value += bytes({1}) + text("group") + zeros(revision >= 2 ? 3 : 2) + bytes({1}) + id + zeros(8) + bytes({1});
    value += bytes({1}) + text("consumer") + zeros(revision >= 3 ? 16 : 8) + bytes({1}) + id;
    if (revision >= 5) value += bytes({1}) + id;
    if (revision >= 4) value += bytes({9, 9, 1}) + text("producer") + bytes({1}) + text("iid") + zeros(4);
    return value;
}

}  // namespace

TEST_CASE("Every value type is read to its end") {
    using enum ValueType;
    const std::string pair = text("f") + text("v");
    const std::string ziplist = text(bytes({12, 0, 0, 0, 0, 0, 0, 0, 6, 0, 0, 255}));
    const std::string listpack = text(bytes({8, 0, 0, 0, 6, 0, 0, 255}));
    const std::string triples = text(bytes({19, 0, 0, 0, 6, 0, 1, 1, 2, 1, 0, 1, 3, 1, 4, 1, 0, 1, 255}));
    struct Case {
        std::string record;
        ValueType type;
        std::uint64_t elements;
        std::string magic = "REDIS0014";
    };
    const std::vector<Case> cases{
        {key(0, bytes({0xc1, 0x39, 0x30})), integer, 1},
        {key(0, text("007")), string, 1},
        {key(0, bytes({0xc3, 5, 30, 0, 'a', 0xe0, 20, 0})), string, 1},
        {key(1, '\2' + pair), list, 2},
        {key(2, '\2' + pair), set, 2},
        {key(3, '\2' + pair + text("inf") + '\xfe'), zset, 2},
        {key(4, '\1' + pair), hash, 1},
        {key(5, '\1' + text("m") + zeros(8)), zset, 1},
        {key(7, '\x81' + zeros(8) + module_data()), hash, 1},
        {key(9, text(bytes({4, 255}))), hash, 4},
        {key(10, ziplist), list, 6},
        {key(11, text(bytes({2, 0, 0, 0, 2, 0, 0, 0, 1, 0, 2, 0}))), set, 2},
        {key(12, ziplist), zset, 3},
        {key(13, ziplist), hash, 3},
        {key(14, '\2' + ziplist + ziplist), list, 12},
        {key(15, stream_value(1)), stream, 3},
        {key(16, listpack), hash, 3},
        {key(17, listpack), zset, 3},
        {key(18, "\2\2" + listpack + '\1' + text("bare")), list, 7},
        {key(19, stream_value(2)), stream, 3},
        {key(20, listpack), set, 6},
        {key(21, stream_value(3)), stream, 3},
        {key(22, "\1\5" + pair), hash, 1},
        {key(22, '\1' + pair + zeros(8)), hash, 1, "VALKEY080"},
        {key(23, triples), hash, 2},
        {key(24, zeros(8) + "\1\5" + pair), hash, 1},
        {key(25, zeros(8) + triples), hash, 2},
        {key(26, stream_value(4)), stream, 3},
        {key(27, stream_value(5)), stream, 3},
        {key(28, bytes({2, 1, 9, 0, 1}) + zeros(8) + bytes({9, 3}) + text("s")), list, 2},
        {key(29, "\1\2" + pair + listpack), hash, 5, "REDIS0015"},
        {key(30, listpack), hash, 5, "REDIS0015"},
        {key(31, "\1\2" + pair + pair), hash, 2, "REDIS0015"},
        {key(31, '\0' + listpack + pair + pair + pair), hash, 6, "REDIS0015"},
        {bytes({242, 7, 2}) + pair + key(32, '\7' + pair), hash, 2, "REDIS0015"},
        {key(23, '\1' + text("path") + '\1' + pair), hash, 1, "VALKEY081"},
        {key(24, '\2' + text("a") + zeros(8) + text("b") + zeros(8)), set, 2, "VALKEY082"},
        {bytes({243, 1}) + zeros(4) + module_data() + key(20, listpack), set, 6},
        {bytes({243}) + text("job") + bytes({1, 0, 9}) + key(20, listpack), set, 6, "VALKEY080"},
        {bytes({247, 1}) + module_data() + bytes({245, 0, 251, 1, 0, 248, 5, 249, 200}) + key(20, listpack), set, 6},
    };
    for (const Case& each : cases) {
        CAPTURE(static_cast<int>(each.record.front()), each.magic);
        const std::vector<GroupSpec> groups = import_dump(dump(each.magic, each.record)).scenario.keys;
        REQUIRE(groups.size() == 1);
        CHECK(groups[0].count == 1U);
        CHECK(groups[0].type == each.type);
        CHECK(groups[0].elements == each.elements);
    }
}

TEST_CASE("Deadlines count from the dump's creation, and dead keys are left out") {
    std::string records = bytes({254, 3});
    for (int i = 0; i < 5; ++i) records += deadline(90'007) + '\0' + text(fmt::format("job:{}", i)) + text("value");
    records += deadline(-1) + key(0, text("dead"));
    const Import imported = import_dump(dump("REDIS0011", records));
    REQUIRE(imported.scenario.keys.size() == 1);
    const GroupSpec& group = test::group_named(imported.scenario, "job-db3-cliff");
    CHECK(group.count == 5U);
    CHECK(group.ttl.at(0).time == 90'007ms);
    CHECK(std::get<Bytes>(group.value_bytes) == 5);
    CHECK_THAT(imported.scenario.description,
               ContainsSubstring("2023-11-14 22:13:20 UTC") && ContainsSubstring("already dead"));
    CHECK(test::start_of(import_dump(dump("REDIS0011", "")).scenario).dbsize == 0);
}

TEST_CASE("The deadlines of fields are kept, in each of their forms") {
    const std::string due = little_endian(created_ms + 5000);
    const std::string field = bytes({0x81, 'f', 2, 0x81, 'v', 2});
    const std::string entries = field + bytes({0xf4}) + due + bytes({9}) + field + bytes({0, 1, 0xff});
    const auto [magic, record] = GENERATE_COPY(table<std::string, std::string>({
        {"REDIS0012", key(25, due + text(bytes({31, 0, 0, 0, 6, 0}) + entries))},
        {"REDIS0012", key(24, due + bytes({2, 1}) + text("f") + text("v") + bytes({0}) + text("g") + text("v"))},
        {"VALKEY080",
         key(22, bytes({2}) + text("f") + text("v") + due + text("g") + text("v") + little_endian(UINT64_MAX))},
    }));
    const TtlRule rule = import_dump(dump(magic, record)).scenario.keys.at(0).field_ttl;
    REQUIRE(rule.size() == 2);
    CHECK(rule[0].kind == TtlChoice::Kind::at);
    CHECK(rule[0].time == Millis{5000});
    CHECK(rule[1].kind == TtlChoice::Kind::none);
    CHECK(rule[0].weight == rule[1].weight);
}

TEST_CASE("No cut and no flipped bit gives a keyspace") {
    const std::string whole = dump("REDIS0012", deadline(5000) + key(0, text("value")) + key(21, stream_value(3)));
    REQUIRE(import_dump(whole).scenario.keys.size() == 2);
    for (std::size_t at = 0; at < whole.size(); ++at) {
        CAPTURE(at);
        CHECK_THROWS_WITH(import_dump(whole.substr(0, at)), ContainsSubstring(fmt::format("at offset {}:", at)));
        std::string flipped = whole;
        flipped[at] ^= 0x10;
        CHECK_THROWS_AS(import_dump(flipped), InputError);
    }
    CHECK_THROWS_WITH(import_dump(whole + "*1\r\n$4\r\nPING\r\n"), ContainsSubstring("AOF"));
    CHECK_THROWS_WITH(import_dump(dump("REDIS0016", "")), ContainsSubstring("version 16 is newer"));
    CHECK_THROWS_WITH(import_dump(dump("VALKEY080", key(25, ""))), ContainsSubstring("unknown value type 25"));
    CHECK_THROWS_WITH(import_dump(dump("REDIS0015", "\xf0\xff")), ContainsSubstring("unknown record 240"));
    CHECK_THROWS_WITH(import_dump(dump("REDIS0015", key(32, "\7"))), ContainsSubstring("unknown template"));
}

TEST_CASE("A dump from a pipe may end in the mark of its transfer, with or without a checksum") {
    std::string piped = dump("REDIS0011", key(0, text("value")));
    if (GENERATE(false, true)) piped.replace(piped.size() - 8, 8, zeros(8));
    CHECK(import_dump(piped + std::string(40, 'c')).scenario.keys.size() == 1);
    CHECK_THROWS_WITH(import_dump(piped + std::string(40, '*')), ContainsSubstring("data follows"));
}

TEST_CASE("A dump's idle times and frequencies become the group's") {
    std::string by_age;
    std::string by_count;
    for (int i = 0; i <= 40; ++i) {
        const std::string record = '\0' + text(fmt::format("page:{}", i)) + text("value");
        by_age += bytes({248, i / 2}) + record;
        by_count += bytes({249, i < 30 ? 1 : 20}) + record;
    }
    const std::vector<double> idle_s = import_dump(dump("REDIS0011", by_age)).scenario.keys.at(0).idle_s;
    CHECK(std::vector{idle_s.front(), idle_s.at(idle_s.size() / 2), idle_s.back()} == std::vector{0.0, 10.0, 20.0});
    const std::vector<double> counts = import_dump(dump("REDIS0011", by_count)).scenario.keys.at(0).frequency;
    CHECK(std::vector{counts.at(counts.size() / 2), counts.back()} == std::vector{1.0, 20.0});
}

TEST_CASE("Fields whose deadlines are spread out get a writer") {
    std::string records;
    for (int cart = 0; cart < 200; ++cart) {
        records += '\26' + text(fmt::format("cart:{}", cart)) + '\12';
        for (int item = 0; item < 10; ++item)
            records += text(std::to_string(item)) + text("value") +
                       little_endian(static_cast<std::uint64_t>(created_ms + 30LL * (200 * item + cart + 1)));
    }
    const Scenario scenario =
        import_dump(dump("VALKEY080", '\xfa' + text("valkey-ver") + text("9.0.0") + records)).scenario;
    CHECK(scenario.keys.at(0).field_ttl.at(0).time == 1min);
    CHECK(test::rate_of(scenario, "cart-field-writer") == Approx(2000.0 / 60).epsilon(0.02));
}

TEST_CASE("That writer's values take the memory that those in the dump do") {
    const auto [fields, value_bytes] = GENERATE(table<int, std::size_t>({{10, 20}, {100, 50}, {300, 50}, {60, 60}}));
    std::string records;
    for (int cart = 0; cart < 100; ++cart) {
        records += '\26' + text(fmt::format("cart:{}", cart)) + bytes({0x40 + fields / 256, fields % 256});
        for (int item = 0; item < fields; ++item) {
            const std::int64_t left_ms = 60'000LL * (100 * item + cart + 1) / (100 * fields);
            records += text(fmt::format("f{:07}", item)) + text(std::string(value_bytes, 'v')) +
                       little_endian(static_cast<std::uint64_t>(created_ms + left_ms));
        }
    }
    Scenario scenario = import_dump(dump("VALKEY080", '\xfa' + text("valkey-ver") + text("9.0.0") + records)).scenario;
    scenario.duration = 3min;
    const Figure imported = simulate(scenario).summary.final_used_memory;
    set_send(scenario.clients.back(),
             {fmt::format("HSET {{key}} {{unique:8}} {{value:{}}}", value_bytes), scenario.clients.back().send.back()});
    CAPTURE(fields);
    CHECK(imported.value() == Approx(*simulate(scenario).summary.final_used_memory).epsilon(0.01));
}

TEST_CASE("A dump of Dragonfly is refused by name") {
    CHECK_THROWS_WITH(import_dump(dump("REDIS0009", '\xfa' + text("df-ver") + text("v1.30"))),
                      ContainsSubstring("Dragonfly"));
}

}  // namespace ttlsim
