#include "shell/info_report.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

namespace ttlsim {
namespace {

template <typename Value>
std::string field(std::string_view name, const Value& value) {
    return fmt::format("{}:{}\n", name, value);
}

std::string server_section(const Console& console) {
    const Settings& settings = console.settings();
    const Version& version = *settings.version;
    return field(version.family == Family::redis ? "redis_version" : "valkey_version",
                 fmt::format("{}.{}.0", version.release / 100, version.release % 100)) +
           field("uptime_in_seconds", (console.now() - run_start) / std::chrono::seconds{1}) +
           field("hz", console.info().hz) + field("configured_hz", settings.hz);
}

std::string memory_section(const Console& console) {
    const Console::Info info = console.info();
    return field("used_memory", info.used_memory) +
           (info.used_memory_rss ? field("used_memory_rss", *info.used_memory_rss) : "") +
           field("used_memory_peak", console.counters().peak_used_memory) +
           field("maxmemory", console.settings().maxmemory) + field("maxmemory_policy", console.settings().policy.name);
}

std::string stats_section(const Console& console) {
    const Counters& counters = console.counters();
    return field("expired_keys", counters.expired()) +
           field(console.settings().version->family == Family::redis ? "expired_subkeys" : "expired_fields",
                 counters.expired_fields) +
           field("expired_stale_perc", fmt::format("{:.2f}", console.info().expired_stale_perc)) +
           field("expired_time_cap_reached_count", counters.capped_cycles) +
           field("expire_cycle_cpu_milliseconds", counters.expiry_time / Millis{1}) +
           field("evicted_keys", counters.evicted()) + field("keyspace_hits", counters.hits) +
           field("keyspace_misses", counters.misses);
}

/// What no real server can tell.
std::string model_section(const Console& console) {
    const Counters& counters = console.counters();
    return field("dead_keys", console.info().dead_keys) + field("dead_fields", console.info().dead_fields) +
           field("expired_lazy", counters.expired_lazy) + field("expired_active", counters.expired_active) +
           field("evicted_dead", counters.evicted_dead) + field("evicted_live", counters.evicted_live);
}

std::string keyspace_section(const Console& console) {
    std::string text;
    for (const Console::Info::Db& db : console.info().databases) {
        text += fmt::format("db{}:keys={},expires={},avg_ttl=0\n", db.index, db.keys, db.expires);
    }
    return text;
}

struct Section {
    std::string_view title;
    std::string (*fields)(const Console&);
};

constexpr auto all_sections = std::to_array<Section>({{"Server", server_section},
                                                      {"Memory", memory_section},
                                                      {"Stats", stats_section},
                                                      {"Model", model_section},
                                                      {"Keyspace", keyspace_section}});

}  // namespace

std::string info_report(const Console& console, std::span<const std::string_view> sections) {
    const auto is_asked = [&](std::string_view title) {
        return std::ranges::any_of(sections, [&](std::string_view word) { return boost::iequals(word, title); });
    };
    const bool wants_all = sections.empty() || is_asked("all") || is_asked("default") || is_asked("everything");
    std::string text;
    for (const Section& section : all_sections) {
        if (!wants_all && !is_asked(section.title)) continue;
        text += fmt::format("{}# {}\n{}", text.empty() ? "" : "\n", section.title, section.fields(console));
    }
    return text;
}

}  // namespace ttlsim
