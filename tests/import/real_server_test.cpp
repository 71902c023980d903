#include "support/real_server.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "imported.hpp"
#include "live/remote/server_url.hpp"
#include "live/server_link.hpp"
#include "scenario/document.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace ttlsim {
namespace {

/// 30,000 strings, of which a third share the deadline in ARGV[1].
constexpr std::string_view strings = R"(
for i = 1, 10000 do
  redis.call('set', 'rollup:' .. i, string.rep('r', 64), 'pxat', ARGV[1])
  redis.call('set', 'session:' .. redis.sha1hex(i), string.rep('s', i % 1500), 'ex', 1000 + i)
  redis.call('set', 'hits:' .. i, i * 3)
end)";

/// Each type, packed and not.
constexpr std::string_view collections = R"(
for i = 1, 600 do
  for j = 1, i % 20 == 0 and 700 or 10 do
    local member = 'member-' .. j
    redis.call('hset', 'hash:' .. i, member, j)
    redis.call('sadd', 'set:' .. i, i % 3 == 0 and j or member)
    redis.call('zadd', 'zset:' .. i, j, member)
    redis.call('rpush', 'list:' .. i, member)
    redis.call('xadd', 'stream:' .. i, '*', 'field', member)
  end
  redis.call('xgroup', 'create', 'stream:' .. i, 'readers', '0')
  redis.call('xreadgroup', 'group', 'readers', 'one', 'count', 5, 'streams', 'stream:' .. i, '>')
end)";

/// Gives the shared deadline.
UnixTime fill(ServerLink& link, std::string_view script) {
    const UnixTime cliff{Millis{static_cast<std::int64_t>(*link.info().number("server_time_usec")) / 1000 + 500'123}};
    link.call({"EVAL", script, "0", std::to_string(cliff.time_since_epoch().count())});
    return cliff;
}

/// Debian's server links the system's jemalloc, in which these two values fall in one size class.
std::string allocator_of(const ServerProcess& server) {
    ServerLink link(server);
    link.call({"SET", "probe", std::string(20, 'x')});
    link.call({"SET", "probf", std::string(28, 'x')});
    const bool is_coarse =
        link.call({"MEMORY", "USAGE", "probe"})->integer == link.call({"MEMORY", "USAGE", "probf"})->integer;
    link.call({"FLUSHALL"});
    return is_coarse ? "jemalloc-system" : "jemalloc";
}

/// An authority, and a certificate from it for "localhost" alone.
void make_certificates(const Sandbox& sandbox) {
    const std::string request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
    REQUIRE(sandbox
                .run(fmt::format("{0} -subj /CN=authority -keyout ca.key -out ca.crt && {0} -subj /CN=localhost -CA "
                                 "ca.crt -CAkey ca.key "
                                 "-addext subjectAltName=DNS:localhost -keyout tls.key -out tls.crt",
                                 request))
                .status == 0);
}

Scenario written_scenario(const Sandbox& sandbox) {
    return Document::load(sandbox.path("s.json").string()).read();
}

}  // namespace

TEST_CASE("A real dump starts as the server that loads it does") {
    const auto [script, tolerance] = GENERATE(table<std::string_view, double>({{strings, 0.02}, {collections, 0.1}}));
    const Sandbox sandbox;
    const std::vector<std::string> directives{fmt::format("dir \"{}\"", sandbox.path().string())};
    const ServerProcess writer(test::server_binary(), directives);
    const std::string allocator = allocator_of(writer);
    ServerLink link(writer);
    const UnixTime cliff = fill(link, script);
    link.call({"SAVE"});

    const ServerProcess loader(test::server_binary(), directives);
    const Info loaded = ServerLink(loader).info();
    const Import imported = import_scenario({.allocator = allocator, .rdbs = {sandbox.path("dump.rdb")}});
    const test::Start start = test::start_of(imported.scenario);
    CHECK(start.dbsize == static_cast<double>(loaded.dbsize()));
    CHECK(start.used_memory == Approx(*loaded.number("used_memory")).epsilon(tolerance));
    if (script != strings) return;
    const GroupSpec& rollups = test::group_named(imported.scenario, "rollup-cliff");
    CHECK(rollups.count == 10'000U);
    CHECK(*imported.time_zero + rollups.ttl.at(0).time == cliff);
}

TEST_CASE("A managed server is surveyed over TLS, by an ACL user who is denied CONFIG") {
    const Sandbox sandbox;
    make_certificates(sandbox);
    const std::uint16_t port = ServerProcess::free_port();
    const auto file = [&](std::string_view directive, std::string_view name) {
        return fmt::format("{} \"{}\"", directive, sandbox.path(name).string());
    };
    const ServerProcess server(
        test::server_binary(),
        {fmt::format("tls-port {}", port), file("tls-cert-file", "tls.crt"), file("tls-key-file", "tls.key"),
         "tls-auth-clients no", "hz 25", "user reader on >p@ss/w0rd ~* +info +scan +type +pttl +memory|usage +select",
         "user watcher on >p@ss/w0rd +info"});
    ServerLink link(server);
    const UnixTime cliff = fill(link, strings);
    link.call({"SELECT", "2"});
    link.call({"HSET", "private:name", "field", "value"});
    const double used_memory = *link.info().number("used_memory");

    const auto import_from = [&](std::string_view environment, std::string_view origin,
                                 std::string_view options = "--cacert ca.crt") {
        Outcome outcome =
            sandbox.run(fmt::format("{} ttlsim import --url rediss://{}:{} --sample 3000 --rate 100000 -o s.json {}",
                                    environment, origin, port, options));
        CHECK_THAT(outcome.out + outcome.err, !ContainsSubstring("w0rd"));
        return outcome;
    };

    CHECK_THAT(import_from("", "reader:p%40ss%2Fw0rd@localhost", "").err, ContainsSubstring("fails verification"));
    CHECK_THAT(import_from("", "reader:p%40ss%2Fw0rd@127.0.0.1").err, ContainsSubstring("mismatch"));
    CHECK_THAT(import_from("", "reader:wr0ng-w0rd@localhost").err, ContainsSubstring("WRONGPASS"));
    CHECK(import_from("env -u REDISCLI_AUTH", "localhost").status == 3);
    CHECK_FALSE(std::filesystem::exists(sandbox.path("s.json")));

    const Outcome outcome = import_from("REDISCLI_AUTH=p@ss/w0rd", "reader@localhost");
    REQUIRE(outcome.status == 0);
    CHECK_THAT(outcome.err, ContainsSubstring("CONFIG GET is not allowed"));
    CHECK_THAT(outcome.out, ContainsSubstring(spell_time(cliff)));
    CHECK_THAT(sandbox.read("s.json"), !ContainsSubstring("w0rd") && !ContainsSubstring("private"));
    const Scenario scenario = written_scenario(sandbox);
    CHECK(scenario.server.hz == 25);
    CHECK(static_cast<double>(*test::group_named(scenario, "rollup-cliff").count) == Approx(10'000).epsilon(0.15));
    CHECK(test::start_of(scenario).dbsize == 30'001);
    CHECK(test::start_of(scenario).used_memory == Approx(used_memory).epsilon(0.05));
    CHECK(link.info().number("cmdstat_type", "calls") <= 3001);

    CHECK_THAT(import_from("", "watcher:p@ss/w0rd@localhost").err, ContainsSubstring("SCAN is refused"));
    CHECK(test::start_of(written_scenario(sandbox)).dbsize == 30'001);
}

TEST_CASE("Where CONFIG is allowed it gives the settings that INFO lacks") {
    const Sandbox sandbox;
    const ServerProcess server(test::server_binary(), {"active-expire-effort 7"});
    REQUIRE(sandbox
                .run(fmt::format("ttlsim import --url redis://:{}@127.0.0.1:{}/0 -o s.json", server.password(),
                                 server.port()))
                .status == 0);
    CHECK(written_scenario(sandbox).server.active_expire_effort == 7);
}

TEST_CASE("URLs are read as redis-cli reads them, and never quoted") {
    const ServerUrl url = parse_server_url("REDISS://me:a%25b@[::1]:7000/2", "other");
    CHECK((url.uses_tls && url.user == "me" && url.password == "a%b"));
    CHECK(url.address() == "[::1]:7000");
    CHECK(parse_server_url("redis://secret@host", std::nullopt).password == "secret");
    for (const char* bad :
         {"http://:secret@host", "redis://me:secret", "redis://:secret%@host", "redis://host?password=secret"}) {
        CHECK_THROWS_WITH(parse_server_url(bad, std::nullopt), !ContainsSubstring("secret"));
    }
    CHECK_THAT(Sandbox().run("ttlsim import redis://:secret@host").err,
               ContainsSubstring("--url") && !ContainsSubstring("secret"));
}

}  // namespace ttlsim
