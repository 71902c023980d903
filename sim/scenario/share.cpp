#include "scenario/share.hpp"

#include <algorithm>

#include <fmt/format.h>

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
    if (auto* steps = std::get_if<SteppedRate>(&rate)) {
        for (double& step : steps->rates) step *= fraction;
    }
}

}  // namespace

void thin(ClientSpec& client, double fraction) {
    if (client.limit) client.limit = share_of_count(*client.limit, fraction);
    if (client.rate) thin(*client.rate, fraction);
    for (From<Rate>& change : client.later_rates) thin(change.value, fraction);
}

Scenario share(Scenario scenario, const std::vector<double>& fractions) {
    for (std::size_t index = 0; index < scenario.keys.size(); ++index) {
        GroupSpec& group = scenario.keys[index];
        const double fraction = fractions[index];
        if (group.count) group.count = share_of_count(*group.count, fraction);
        if (group.preloaded_count) group.preloaded_count = share_of_count(*group.preloaded_count, fraction);
        if (group.dead_keys) group.dead_keys = std::llround(static_cast<double>(*group.dead_keys) * fraction);
        if (fraction > 0) group.ranks.stands_for /= fraction;
        group.preloaded &= fraction > 0;
    }
    for (ClientSpec& client : scenario.clients) {
        if (!names_keys(client)) continue;
        thin(client, fractions[*client.group]);
        if (fractions[*client.group] == 0) client.stop = client.start;
    }
    return scenario;
}

Scenario smaller_copy(const Scenario& scenario, double fraction) {
    for (const ClientSpec& client : scenario.clients) {
        if (client.trace && client.enabled) {
            throw InputError(fmt::format("clients.{} replays a trace, which cannot be scaled", client.name));
        }
    }
    Scenario copy = share(scenario, std::vector(scenario.keys.size(), fraction));
    for (GroupSpec& group : copy.keys) group.ranks = {};
    const Version& version = *copy.server.version;
    copy.server.maxmemory = share_of_limit(copy.server.maxmemory, fraction, version);
    for (Change& change : copy.changes) {
        for (auto& [setting, value] : change.server) {
            if (setting->name == "maxmemory")
                value = spell_bytes(share_of_limit(parse_bytes(value), fraction, version));
        }
    }
    return copy;
}

}  // namespace ttlsim
