#include "live/probes.hpp"

#include <algorithm>

namespace ttlsim {
namespace {

using namespace std::chrono_literals;
using Gauge = Probe::Gauge;

constexpr Duration burst = 150ms;
constexpr std::uint32_t deep_pipeline = 1000;
constexpr Pick at_random{Pick::Kind::uniform};

GroupSpec stored(std::uint64_t count, TtlRule ttl = {}) {
    return {.name = "stored", .count = count, .prefix = "k:", .preloaded = true, .ttl = std::move(ttl)};
}

GroupSpec endless() {
    return {.name = "new", .prefix = "n:"};
}

TtlRule dies_at(Millis instant) {
    return {{.kind = TtlChoice::Kind::at, .time = instant}};
}

/// Sends as fast as the server answers.
ClientSpec load(Verb verb, std::uint32_t pipeline, std::optional<std::size_t> group = {}, Pick pick = {}) {
    return {.name = "load", .commands = {{verb}}, .group = group, .pick = pick, .pipeline = pipeline};
}

Scenario burst_of(const Settings& settings, ClientSpec client, std::vector<GroupSpec> keys = {}) {
    return with_poller(
        {.duration = burst, .server = settings, .keys = std::move(keys), .clients = {std::move(client)}});
}

Scenario expiry_of(const Settings& settings, GroupSpec group) {
    // Frequent polls let fast cycles run, which gets the same work done sooner.
    group.ttl = dies_at(5ms);
    return with_poller({.sample_every = 2ms, .server = settings, .keys = {std::move(group)}});
}

Scenario big_values(const Settings& settings) {
    GroupSpec group = stored(200);
    group.value_bytes = Bytes{128'000};
    return burst_of(settings, load(Verb::set, 10, 0, at_random), {group});
}

Scenario first_ttls(const Settings& settings) {
    ClientSpec client = load(Verb::expire, deep_pipeline, 0);
    client.ttl = dies_at(1h);
    return burst_of(settings, client, {stored(base_keys)});
}

/// The scan matches nothing, so it builds no replies.
Scenario fruitless_scan(const Settings& settings) {
    ClientSpec client = load(Verb::scan, 1, 1);
    client.scan_count = 1000;
    return burst_of(settings, client, {stored(base_keys, dies_at(1h)), endless()});
}

/// A table that is all but full gets a few more keys, and cron is left to rehash it.
Scenario idle_rehash(Settings settings) {
    const bool has_slots = settings.version->tables.buckets == Buckets::seven_slots;
    settings.hz = settings.version->rehash_budget_follows_hz ? 20 : 200;
    ClientSpec client = load(Verb::set, 10, 1);
    client.limit = 10;
    return with_poller({.duration = 8s,
                        .sample_every = 10ms,
                        .server = settings,
                        .keys = {stored((has_slots ? 7 << 15 : 1 << 18) - 5), endless()},
                        .clients = {client}});
}

Scenario evictions(Settings settings) {
    find_setting("maxmemory-policy", *settings.version).set(settings, "allkeys-lru");
    Scenario scenario = burst_of(settings, load(Verb::set, deep_pipeline, 1), {stored(base_keys), endless()});
    scenario.server.maxmemory = static_cast<Bytes>(simulate(scenario).series.used_memory.front());
    return scenario;
}

/// Of about a megabyte each. A list is few blocks and many pages; a hash has a block or more for each field.
Scenario big_collections(Settings settings, ValueType type) {
    settings.lazyfree_expire = false;
    GroupSpec group = stored(100);
    group.type = type;
    group.elements = 10'000;
    group.value_bytes = Bytes{type == ValueType::list ? 100 : 20};
    return expiry_of(settings, group);
}

/// The old array goes when the rehash ends.
Figure rehash_seconds(const Series& series, std::uint64_t keys) {
    const auto fall = std::ranges::adjacent_find(
        series.used_memory, [&](double before, double after) { return before - after > static_cast<double>(keys); });
    if (fall == series.used_memory.end()) return std::nullopt;
    return series.t_s[static_cast<std::size_t>(fall - series.used_memory.begin())];
}

Figure ratio(Figure total, Figure count) {
    return total > 0 && count > 0 ? Figure(*total / *count) : std::nullopt;
}

}  // namespace

std::uint64_t Probe::keys() const {
    return scenario.keys.empty() ? 0 : scenario.keys.front().count.value_or(0);
}

bool Probe::has_enough(const Series& series) const {
    return gauge == Gauge::rehash_time && rehash_seconds(series, keys());
}

Figure Probe::read(const Recording& recording) const {
    const Result& result = recording.result;
    switch (gauge) {
        case Gauge::cpu_per_command: return ratio(to_seconds(recording.server_cpu), result.clients.front().commands);
        case Gauge::time_per_command: return ratio(result.summary.duration_s, result.clients.front().commands);
        case Gauge::expiry_cpu_per_key: return ratio(result.summary.expiry_cpu_s, result.series.expired_keys.back());
        case Gauge::rehash_time: break;
    }
    return rehash_seconds(result.series, keys());
}

Figure Probe::predict(Machine machine) const {
    // With no time on the wire, the modelled server is busy for as long as its client sends.
    if (gauge == Gauge::cpu_per_command) machine.costs.round_trip = 0;
    Scenario modelled = scenario;
    modelled.machine = std::move(machine);
    Recording run{.result = simulate(modelled)};
    run.server_cpu = from_seconds(run.result.clients.front().finished_s.value_or(*run.result.summary.duration_s));
    return read(run);
}

Probe expiry_probe(const Settings& settings, std::uint64_t keys) {
    return {"expiry of " + humanize(static_cast<double>(keys), Unit::count) + " keys",
            {},
            Gauge::expiry_cpu_per_key,
            expiry_of(settings, stored(keys))};
}

std::vector<Probe> probes_for(const ServerBinary& binary) {
    const Settings plain = binary.defaults();
    Probe reclaim = expiry_probe(plain, base_keys);
    reclaim.costs = {&Costs::reclaim};
    constexpr Gauge cpu = Gauge::cpu_per_command;
    return {
        {"pipelined PING",
         {&Costs::command, &Costs::propagate, &Costs::notify},
         cpu,
         burst_of(plain, load(Verb::ping, deep_pipeline))},
        {"single PING", {&Costs::socket, &Costs::wakeup}, cpu, burst_of(plain, load(Verb::ping, 1))},
        {"PING round trip", {&Costs::round_trip}, Gauge::time_per_command, burst_of(plain, load(Verb::ping, 1))},
        {"INFO", {&Costs::info, &Costs::tick}, cpu, burst_of(plain, load(Verb::info, 1))},
        {"idle rehash", {&Costs::rehash_key, &Costs::rehash_bucket}, Gauge::rehash_time, idle_rehash(plain)},
        {"GET",
         {&Costs::lookup},
         cpu,
         burst_of(plain, load(Verb::get, deep_pipeline, 0, at_random), {stored(base_keys)})},
        {"SET of new keys",
         {&Costs::store},
         cpu,
         burst_of(plain, load(Verb::set, deep_pipeline, 1), {stored(base_keys), endless()})},
        {"EXPIRE", {&Costs::set_ttl}, cpu, first_ttls(plain)},
        {"SCAN",
         {&Costs::examine, &Costs::bucket, &Costs::defrag_block, &Costs::defrag_move},
         cpu,
         fruitless_scan(plain)},
        reclaim,
        {"SET under LRU", {&Costs::evict_sample}, cpu, evictions(plain)},
        expiry_probe(plain, 40'000),
        expiry_probe(plain, 800'000),
        expiry_probe(plain, 2'000'000),
        {"SET of 128 kB", {&Costs::value_byte}, cpu, big_values(plain)},
        {"expiry of lists", {&Costs::free_page}, Gauge::expiry_cpu_per_key, big_collections(plain, ValueType::list)},
        {"expiry of hashes",
         {&Costs::free_element},
         Gauge::expiry_cpu_per_key,
         big_collections(plain, ValueType::hash)},
    };
}

}  // namespace ttlsim
