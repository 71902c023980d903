#include "import/shards.hpp"

#include <algorithm>
#include <cmath>

namespace ttlsim {
namespace {

bool is_within(double share, double one, double other) {
    return std::abs(one - other) <= share * std::max(one, other);
}

/// Whether `part` can go by the sizes and the TTL rule of `group`, and leave its shard's memory about as it is.
bool can_join(const PlannedGroup& group, const PlannedGroup& part, double shard_bytes) {
    if (group.name != part.name || group.role != part.role || group.ttl.empty() != part.ttl.empty()) return false;
    const double harmless = 0.01 * shard_bytes;
    if (part.bytes() < harmless / 4 && part.role != PlannedGroup::Role::cliff) return true;
    if (std::abs(group.mean_bytes - part.mean_bytes) * part.keys() > 2 * harmless) return false;
    if (part.role == PlannedGroup::Role::cliff)
        return std::chrono::abs(group.ttl[0].time - part.ttl[0].time) <= Millis{2};
    return is_within(part.role == PlannedGroup::Role::flowing ? 0.3 : 0.05, mean_ttl(group.ttl), mean_ttl(part.ttl));
}

void join(PlannedGroup& group, const PlannedGroup& part) {
    const double keys = group.keys() + part.keys();
    group.resize((group.bytes() + part.bytes()) / keys / group.mean_bytes);
    for (Reach& reach : group.renewed) reach.keys *= keys / group.keys();
    *group.count += *part.count;
    group.shards.push_back(part.shards.front());
}

}  // namespace

KeyPlan join_shards(std::vector<ShardPlan> shards) {
    KeyPlan joined;
    std::vector<std::pair<PlannedGroup, double>> parts;
    for (ShardPlan& shard : shards) {
        double bytes = 0;
        for (const PlannedGroup& group : shard.keys.groups) bytes += group.bytes();
        for (PlannedGroup& group : shard.keys.groups) {
            group.shards = {{shard.name, group.keys()}};
            for (TtlChoice& choice : group.ttl)
                choice.time += choice.kind == TtlChoice::Kind::at ? shard.late : Millis{};
            for (TtlChoice& choice : group.field_ttl)
                choice.time += choice.kind == TtlChoice::Kind::at ? shard.late : Millis{};
            parts.emplace_back(std::move(group), bytes);
        }
        for (const DeadlineSpan& cliff : shard.keys.cliffs)
            joined.cliffs.push_back({cliff.first + shard.late, cliff.last + shard.late, cliff.keys, cliff.bytes});
    }
    // The largest part of a group is the best known, so it speaks for the others.
    std::ranges::stable_sort(parts, std::greater{}, [](const auto& part) { return part.first.bytes(); });
    for (auto& each : parts) {
        PlannedGroup& part = each.first;
        const auto takes_it = [&](const PlannedGroup& group) {
            return can_join(group, part, each.second) &&
                   std::ranges::count(group.shards, part.shards.front().name, &NodeShare::name) == 0;
        };
        const auto group = std::ranges::find_if(joined.groups, takes_it);
        group == joined.groups.end() ? joined.groups.push_back(std::move(part)) : join(*group, part);
    }
    for (PlannedGroup& group : joined.groups) std::ranges::sort(group.shards, {}, &NodeShare::name);
    return joined;
}

}  // namespace ttlsim
