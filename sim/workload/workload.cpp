#include "workload/workload.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "workload/key_script.hpp"
#include "workload/round_script.hpp"
#include "workload/trace/trace_script.hpp"
#include "workload/watch_scripts.hpp"

namespace ttlsim {
namespace {

/// For each group, whether it is endless and some client picks among the keys made so far.
std::vector<bool> followed_groups(const std::vector<GroupSpec>& groups, const std::vector<ClientSpec>& clients) {
    const auto picks = [](const WeightedVerb& command) {
        return names_key(command.verb) && command.verb != Verb::set && command.verb != Verb::session;
    };
    std::vector<bool> followed(groups.size());
    for (const ClientSpec& client : clients) {
        if (client.enabled && client.group && !groups[*client.group].count &&
            std::ranges::any_of(client.commands, picks)) {
            followed[*client.group] = true;
        }
    }
    return followed;
}

std::vector<SteadyTraffic> steady_traffic(const std::vector<GroupSpec>& groups,
                                          const std::vector<ClientSpec>& clients) {
    std::vector<std::vector<const ClientSpec*>> users(groups.size());
    for (const ClientSpec& client : clients) {
        if (client.enabled && client.group && !client.only_watches()) users[*client.group].push_back(&client);
    }
    std::vector<SteadyTraffic> traffic;
    traffic.reserve(groups.size());
    for (const GroupSpec& group : groups) traffic.emplace_back(group, users[traffic.size()]);
    return traffic;
}

}  // namespace

Workload::Workload(const std::vector<GroupSpec>& groups, const std::vector<ClientSpec>& clients,
                   const AccessRules& access, std::uint64_t seed)
    : specs_(groups) {
    add_groups(groups, steady_traffic(groups, clients), access, seed);
    const std::vector<bool> followed = followed_groups(groups, clients);
    clients_.reserve(clients.size());
    for (const ClientSpec& spec : clients) {
        if (!spec.enabled) continue;
        std::unique_ptr<Script> script = make_script(spec, followed, seed);
        if (!spec.send.empty()) {
            script = std::make_unique<RoundScript>(spec, spec.group ? &groups_[*spec.group] : nullptr,
                                                   std::move(script), shapes_, seed);
        }
        clients_.emplace_back(spec, std::move(script));
    }
}

void Workload::add_groups(const std::vector<GroupSpec>& groups, std::vector<SteadyTraffic> traffic,
                          const AccessRules& access, std::uint64_t seed) {
    std::map<DbIndex, std::uint64_t> preloaded_keys;
    for (const GroupSpec& spec : groups) {
        if (spec.preloaded) preloaded_keys[spec.db] += spec.keys_at_start();
    }
    for (const auto& [db, keys] : preloaded_keys) {
        preloaded_.try_emplace(db, db, Placement(keys, Random(seed, fmt::format("preloaded/{}", db))));
    }

    const bool has_traffic = std::ranges::any_of(traffic, &SteadyTraffic::exists);
    groups_.reserve(groups.size());
    for (const GroupSpec& spec : groups) {
        const auto id = static_cast<GroupId>(groups_.size());
        group_names_.push_back(spec.name);
        const auto add = [&](const Placement& placement, std::uint64_t first_serial) -> const KeyGroup& {
            KeyGroup::Setup setup{id, placement, first_serial, std::move(traffic[id]), access, has_traffic, seed};
            return groups_.emplace_back(spec, std::move(setup), shapes_);
        };
        if (spec.preloaded) {
            PreloadedDatabase& database = preloaded_.at(spec.db);
            database.add(add(database.placement(), database.serials()));
        } else {
            add(Placement(0, Random(seed, "positions/" + spec.name)), 0);
        }
    }
}

std::unique_ptr<Script> Workload::make_script(const ClientSpec& spec, const std::vector<bool>& followed,
                                              std::uint64_t seed) {
    if (spec.trace) {
        group_names_.push_back(spec.name);
        return make_trace_script(spec, static_cast<GroupId>(group_names_.size() - 1), shapes_, seed);
    }
    KeyGroup* group = spec.group ? &groups_[*spec.group] : nullptr;
    const DbIndex db = group != nullptr ? group->spec().db : 0;
    switch (spec.commands.front().verb) {
        case Verb::scan: return std::make_unique<ScanScript>(spec, group, seed);
        case Verb::info: return std::make_unique<MonitorScript>(spec, Op::info, db, seed);
        case Verb::dbsize: return std::make_unique<MonitorScript>(spec, Op::dbsize, db, seed);
        case Verb::ping: return std::make_unique<MonitorScript>(spec, Op::ping, db, seed);
        // Keys that were planned but not yet written would look like misses to a follower.
        default: return std::make_unique<KeyScript>(spec, groups_.at(*spec.group), !followed[*spec.group], seed);
    }
}

std::vector<const Preload*> Workload::preloads() const {
    std::vector<const Preload*> preloads;
    preloads.reserve(preloaded_.size());
    for (const auto& entry : preloaded_) preloads.push_back(&entry.second);
    return preloads;
}

}  // namespace ttlsim
