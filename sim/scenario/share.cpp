#include "scenario/share.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/random.hpp"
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

/// Where the part of node `name` begins and ends, from 0 to 1.
KeyRange range_of(const std::vector<NodeShare>& shares, const std::string& name) {
    KeyRange range{0, 0};
    double sum = 0;
    for (const NodeShare& node : shares) {
        if (node.name == name) range = {sum, sum + node.weight};
        sum += node.weight;
    }
    return {range.from / sum, range.to / sum};
}

/// So that the parts of all nodes add up to the whole.
double whole_part(std::uint64_t whole, KeyRange range) {
    return std::round(static_cast<double>(whole) * range.to) - std::round(static_cast<double>(whole) * range.from);
}

Scenario node_of(const Scenario& cluster, const std::string& name) {
    const KeyRange slots = range_of(cluster.shards, name);
    std::vector<double> fractions;
    for (const GroupSpec& group : cluster.keys) {
        const KeyRange range = range_of(group.shards.empty() ? cluster.shards : group.shards, name);
        fractions.push_back(group.count ? whole_part(*group.count, range) / static_cast<double>(*group.count)
                                        : range.to - range.from);
    }
    Scenario node = share(cluster, fractions);
    node.shards.clear();
    node.seed = hash_text(name, cluster.seed);
    node.server.cluster_slots =
        std::max(1, static_cast<int>(whole_part(static_cast<std::uint64_t>(cluster.server.cluster_slots), slots)));
    for (ClientSpec& client : node.clients) {
        if (!client.trace) continue;
        client.trace->keys = slots;
        client.trace->hash_seed = cluster.seed;
    }
    return node;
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
        if (fraction > 0) group.stands_for /= fraction;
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
    for (GroupSpec& group : copy.keys) group.stands_for = 1;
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

std::vector<Scenario> nodes_of(const Scenario& scenario) {
    if (scenario.shards.empty()) return {scenario};
    std::vector<Scenario> nodes;
    nodes.reserve(scenario.shards.size());
    for (const NodeShare& node : scenario.shards) nodes.push_back(node_of(scenario, node.name));
    return nodes;
}

}  // namespace ttlsim
