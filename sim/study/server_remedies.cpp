#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "scenario/changes.hpp"
#include "study/remedy.hpp"
#include "study/scale.hpp"

namespace ttlsim {
namespace {

/// Smaller collections are freed in place whatever the setting.
constexpr std::uint64_t lazyfree_threshold = 64;
constexpr double memory_margin = 1.05;
/// More than this many times the memory is another design, and no remedy.
constexpr double most_room_factor = 16;
/// Tried where the need is unknown or beyond that.
constexpr double guessed_room_factor = 2;

/// The values above `current`, as the sizes of one treatment.
void raise_setting(const Patient& patient, Prescription& prescription, const std::string& name, int current,
                   std::initializer_list<int> values) {
    Treatment sizes;
    for (const int value : values) {
        if (value > current) sizes.push_back(config_change(patient, name, std::to_string(value)));
    }
    offer(patient, name, std::move(sizes), prescription);
}

void add_expiry_settings(const Patient& patient, Prescription& prescription, const Settings& server) {
    if (!server.active_expire) {
        offer(patient, "active-expire",
              {{.name = "active expiry on",
                .settings = throughout(patient.document, "active-expire", "yes"),
                .action = "switch active expiry on again",
                .command = "redis-cli DEBUG SET-ACTIVE-EXPIRE 1"}},
              prescription);
        return;
    }
    // Redis's own configuration file advises against more than 100.
    raise_setting(patient, prescription, "hz", server.hz, {100});
    raise_setting(patient, prescription, "active-expire-effort", server.active_expire_effort, {4, 10});
    const auto frees_slowly = [](const GroupSpec& group) { return group.elements > lazyfree_threshold; };
    if (!server.lazyfree_expire &&
        (std::ranges::any_of(patient.result.scenario.keys, frees_slowly) || patient.has("longest_pause_ms"))) {
        offer(patient, "lazyfree-lazy-expire", {config_change(patient, "lazyfree-lazy-expire", "yes")}, prescription);
    }
}

/// Redis gives each configured database a quota of fields a tick, whether it is in use or not.
void add_databases(const Patient& patient, Prescription& prescription, const Settings& server) {
    constexpr int most_databases = 1024;
    if (server.version->family != Family::redis || server.cluster_enabled ||
        !(patient.result.summary.limited_by_fields_s > 1))
        return;
    Treatment sizes;
    for (int count = 4 * server.databases; count <= most_databases; count *= 4) {
        sizes.push_back(
            {.name = fmt::format("databases {}", count),
             .settings = {{"server.databases", std::to_string(count)}},
             .action = fmt::format("set databases to {} in the configuration file, and restart; Redis reclaims hash "
                                   "fields by a quota for each configured database",
                                   count),
             .price = "a restart",
             .burden = 0.06});
    }
    offer(patient, "databases", std::move(sizes), prescription);
}

void add_policies(const Patient& patient, Prescription& prescription, const Settings& server) {
    const bool evicts = server.policy.ranking != Ranking::none;
    for (const std::string policy : {"volatile-ttl", "volatile-lru", "allkeys-lru"}) {
        if (server.policy.name == policy) continue;
        Remedy remedy = config_change(patient, "maxmemory-policy", policy);
        remedy.name = "policy " + policy;
        const bool spares_lasting_keys = policy.starts_with("volatile");
        if (!evicts || (server.policy.volatile_only && !spares_lasting_keys)) {
            remedy.price = spares_lasting_keys ? "at the limit, any key with a TTL may be evicted"
                                               : "at the limit, any key may be evicted";
            remedy.burden = spares_lasting_keys ? 0.05 : 0.08;
        }
        prescription.treatments.push_back({std::move(remedy)});
    }
}

Treatment larger_limits(const Patient& patient, double least, double wanted) {
    const Scale scale(Scale::Kind::bytes);
    Treatment sizes;
    for (const double factor : {1.0, 1.25}) {
        const double size = scale.round(std::max(wanted, memory_margin * least) * factor, wanted / 50);
        Remedy remedy = config_change(patient, "maxmemory", scale.spell(size));
        remedy.settings.clear();
        for (const auto& [path, bytes] : memory_limits(patient.document, patient.result.scenario)) {
            if (bytes < size) remedy.settings.push_back({path, scale.spell(size)});
        }
        remedy.action = fmt::format("raise maxmemory to {}, on a machine that has room for it", scale.spell(size));
        add_price_of_memory(remedy, least, size);
        sizes.push_back(std::move(remedy));
    }
    return sizes;
}

Treatment larger_nodes(const ServicePlan& plan, double wanted) {
    constexpr std::size_t most_sizes = 2;
    Treatment sizes;
    for (const ServicePlan& larger : plan.sizes()) {
        const NodeType& node = larger.node;
        if (node.usable <= plan.node.usable || static_cast<double>(node.usable) < wanted || sizes.size() == most_sizes)
            continue;
        Remedy remedy{.name = "node " + node.name,
                      .settings = {{"server.service", larger.name()}},
                      .action = fmt::format("move to {}, which leaves {} for data", node.name,
                                            humanize(static_cast<double>(node.usable), Unit::bytes)),
                      .command = plan.service->resize_command(node)};
        add_price_of_memory(remedy, static_cast<double>(plan.node.memory), static_cast<double>(node.memory));
        sizes.push_back(std::move(remedy));
    }
    return sizes;
}

void add_memory(const Patient& patient, Prescription& prescription, double least) {
    const bool within_reach = patient.needed_bytes && *patient.needed_bytes <= most_room_factor * least;
    if (patient.needed_bytes && !within_reach) {
        prescription.notes.push_back(
            fmt::format("To keep every key, the server would need {}.", humanize(*patient.needed_bytes, Unit::bytes)));
    }
    const double wanted = within_reach ? *patient.needed_bytes * memory_margin : guessed_room_factor * least;
    const std::optional<ServicePlan>& plan = patient.result.scenario.service;
    Treatment sizes = plan ? larger_nodes(*plan, wanted) : larger_limits(patient, least, wanted);
    if (!within_reach) sizes.resize(std::min<std::size_t>(sizes.size(), 1));
    prescription.treatments.push_back(std::move(sizes));
}

/// Only to a version that a binary has confirmed.
void add_upgrade(Prescription& prescription, const Version& current) {
    const Version* newest = &current;
    for (const Version& version : versions()) {
        if (version.family == current.family && version.confirmed && version.release > newest->release)
            newest = &version;
    }
    if (newest == &current) return;
    const std::string name(newest->name);
    prescription.treatments.push_back({{.name = name,
                                        .settings = {{"server.version", name}},
                                        .action = "upgrade the server to " + name,
                                        .price = "an upgrade",
                                        .burden = 0.05}});
}

}  // namespace

void add_price_of_memory(Remedy& remedy, double from_bytes, double to_bytes) {
    remedy.price = fmt::format("{} more memory to pay for", humanize(to_bytes - from_bytes, Unit::bytes));
    remedy.burden = 0.05 + 0.3 * std::min(1.0, to_bytes / from_bytes - 1);
}

void prescribe_for_server(const Patient& patient, Prescription& prescription) {
    const Scenario& scenario = patient.result.scenario;
    const Summary& summary = patient.result.summary;
    const Settings server = settings_at_end(scenario);
    if (summary.last_deadline_s) add_expiry_settings(patient, prescription, server);
    add_databases(patient, prescription, server);
    const std::vector<MemoryLimit> limits = memory_limits(patient.document, scenario);
    if (!limits.empty() && is_short_of_memory(summary) && !is_killed_at_worst(patient.result)) {
        add_policies(patient, prescription, server);
        add_memory(patient, prescription, std::ranges::min(limits, {}, &MemoryLimit::bytes).bytes);
    }
    // Which versions a service offers is not in its row.
    if (!scenario.service) add_upgrade(prescription, *server.version);
}

}  // namespace ttlsim
