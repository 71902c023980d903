#include "live/info_fit.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "live/probes.hpp"

namespace ttlsim {
namespace {

// With less, the counter's whole milliseconds and the cycle's fixed costs would decide the fit.
constexpr double fewest_keys = 10'000;
constexpr double fewest_cpu_ms = 20;

constexpr std::string_view remedy = "take one dump before many keys expire together, and one after";

double required_rise(const InfoInterval& interval, std::string_view field) {
    if (const Figure amount = interval.rise(field)) return *amount;
    interval.refuse(fmt::format("{} has no {}; it takes the whole of INFO, from Redis 6.0 or later or Valkey",
                                (interval.before.text(field) ? interval.after : interval.before).source, field));
}

/// On the reference machine. A smaller keyspace stands in for a large one, at the large one's costs.
double modelled_seconds_per_key(const Version& version, double keys) {
    Machine machine = bundled_machines().front();
    machine.growth = {{keys, machine.growth_at(keys)}};
    return expiry_probe(Settings(version), static_cast<std::uint64_t>(std::min(keys, 1e6))).predict(machine).value();
}

}  // namespace

InfoFit fit_slowdown(const Info& before, const Info& after) {
    const InfoInterval interval(before, after);
    const double all_expired = required_rise(interval, "expired_keys");
    const double cpu_ms = required_rise(interval, "expire_cycle_cpu_milliseconds");
    const Figure by_the_cycle = interval.rise("expired_keys_active");
    const double expired = by_the_cycle.value_or(all_expired);
    if (expired < fewest_keys || cpu_ms < fewest_cpu_ms) {
        interval.refuse(
            fmt::format("the expiry cycle removed {} keys in {} ms between them, and it takes {} keys and {} ms; {}",
                        expired, cpu_ms, fewest_keys, fewest_cpu_ms, remedy));
    }
    const Figure capped_cycles = interval.rise("expired_time_cap_reached_count");
    if (capped_cycles == 0) {
        interval.refuse(
            fmt::format("no expiry cycle ran out of time between them, so its time may have gone to "
                        "looking at live keys rather than deleting dead ones; {}",
                        remedy));
    }

    InfoFit fit{.machine = bundled_machines().front(), .expired_keys = expired, .expiry_cpu_s = cpu_ms / 1000};
    const double keys =
        std::max(static_cast<double>(std::max(before.dbsize(), after.dbsize())), std::min(expired, 1e6));
    const Version& version = after.release() ? after.release()->profile() : default_version();
    fit.machine.slowdown = fit.expiry_cpu_s / expired / modelled_seconds_per_key(version, keys);

    if (!after.release())
        fit.doubts.push_back(fmt::format("The dumps name no version, so {} is assumed.", version.name));
    if (!by_the_cycle && interval.rise("total_commands_processed") > expired / 10) {
        fit.doubts.emplace_back(
            "Commands may have removed some of the keys, which this version does not count apart. "
            "The true slowdown is then higher.");
    }
    // A cycle that runs out of time has taken at most 43 ms.
    if (capped_cycles && *capped_cycles * 43 < cpu_ms / 2) {
        fit.doubts.emplace_back(
            "Most cycles ended early, so some of their time went to live keys. The true slowdown "
            "is then lower.");
    }
    return fit;
}

}  // namespace ttlsim
