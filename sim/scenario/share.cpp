#include "scenario/share.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "scenario/relevance.hpp"

namespace ttlsim {
namespace {

std::uint64_t share_of_count(std::uint64_t count, double fraction) {
    return static_cast<std::uint64_t>(std::max(1.0, std::round(static_cast<double>(count) * fraction)));
}

/// An empty server does not shrink with its keys.
Bytes share_of_limit(Bytes limit, double fraction, const Version& version) {
    if (limit <= version.empty_bytes) return limit;
    return version.empty_bytes + std::llround(static_cast<double>(limit - version.empty_bytes) * fraction);
}

void thin(Rate& rate, double fraction) {
    if (auto* even = std::get_if<double>(&rate)) *even *= fraction;
    if (auto* ramp = std::get_if<RampRate>(&rate)) *ramp = {ramp->from * fraction, ramp->to * fraction, ramp->over};
    if (auto* day = std::get_if<DailyRate>(&rate))
        *day = {day->low * fraction, day->high * fraction, day->peak_at, day->period};
}

}  // namespace

Scenario share(Scenario scenario, double fraction) {
    for (GroupSpec& group : scenario.keys) {
        if (group.count) group.count = share_of_count(*group.count, fraction);
        if (group.preloaded_count) group.preloaded_count = share_of_count(*group.preloaded_count, fraction);
    }
    for (ClientSpec& client : scenario.clients) {
        if (client.trace && client.enabled) {
            throw InputError(fmt::format("clients.{} replays a trace, which cannot be scaled", client.name));
        }
        // Monitors and scanners watch a small server as often as a large one.
        if (!names_keys(client)) continue;
        if (client.limit) client.limit = share_of_count(*client.limit, fraction);
        if (client.rate) thin(*client.rate, fraction);
        for (From<Rate>& change : client.later_rates) thin(change.value, fraction);
    }
    const Version& version = *scenario.server.version;
    scenario.server.maxmemory = share_of_limit(scenario.server.maxmemory, fraction, version);
    for (Change& change : scenario.changes) {
        for (auto& [setting, value] : change.server) {
            if (setting->name == "maxmemory")
                value = spell_bytes(share_of_limit(parse_bytes(value), fraction, version));
        }
    }
    return scenario;
}

}  // namespace ttlsim
