#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "scenario/node.hpp"
#include "study/remedy.hpp"
#include "study/scale.hpp"

namespace ttlsim {
namespace {

constexpr int raised_hz = 100;
constexpr int raised_effort = 10;
/// Smaller collections are freed in place whatever the setting.
constexpr std::uint64_t lazyfree_threshold = 64;
constexpr double room_factor = 2;
constexpr double memory_margin = 1.05;

/// The scenario's `server`, and that of each of its `changes`.
std::vector<Node> server_nodes(const Document& document) {
    const Node root(document.json(), document.name());
    std::vector<Node> nodes;
    if (const auto server = root.find("server"); server && server->is_object()) nodes.push_back(*server);
    if (const auto changes = root.find("changes")) {
        for (const Node& change : changes->items()) nodes.push_back(change.at("server"));
    }
    return nodes;
}

/// Sets `name` from the start, and wherever a change would undo that.
std::vector<Assignment> throughout(const Document& document, const std::string& name, const std::string& value) {
    std::vector<Assignment> settings{{"server." + name, value}};
    for (const Node& server : server_nodes(document)) {
        if (const auto node = server.find(name); node && node->path() != settings.front().path) {
            settings.push_back({dotted(node->path()), value});
        }
    }
    return settings;
}

struct Limit {
    std::string path;
    double bytes;
};

std::vector<Limit> limits_of(const Document& document) {
    std::vector<Limit> limits;
    for (const Node& server : server_nodes(document)) {
        const auto node = server.find("maxmemory");
        if (const Bytes bytes = node ? node->parse(parse_bytes) : 0; bytes > 0) {
            limits.push_back({dotted(node->path()), static_cast<double>(bytes)});
        }
    }
    return limits;
}

Remedy config_set(const Patient& patient, const std::string& name, const std::string& value) {
    return {.name = fmt::format("{} {}", name, value),
            .settings = throughout(patient.document, name, value),
            .action = fmt::format("CONFIG SET {} {}, and the same in the configuration file", name, value),
            .needs_config = true};
}

void add_expiry_settings(std::vector<Remedy>& remedies, const Patient& patient, const Settings& server) {
    const Scenario& scenario = patient.result.scenario;
    if (!server.active_expire) {
        remedies.push_back({.name = "active expiry on",
                            .settings = throughout(patient.document, "active-expire", "yes"),
                            .action = "DEBUG SET-ACTIVE-EXPIRE 1",
                            .needs_config = true});
        return;
    }
    if (server.hz < raised_hz) remedies.push_back(config_set(patient, "hz", std::to_string(raised_hz)));

    const Setting& effort = *std::ranges::find(settings_table(), "active-expire-effort", &Setting::name);
    if (effort.known_to(*server.version) && server.active_expire_effort < raised_effort) {
        remedies.push_back(config_set(patient, std::string(effort.name), std::to_string(raised_effort)));
    }
    const auto frees_slowly = [](const GroupSpec& group) { return group.elements > lazyfree_threshold; };
    if (!server.lazyfree_expire && std::ranges::any_of(scenario.keys, frees_slowly)) {
        remedies.push_back(config_set(patient, "lazyfree-lazy-expire", "yes"));
    }
}

void add_policies(std::vector<Remedy>& remedies, const Patient& patient, const Settings& server) {
    for (const std::string policy : {"volatile-ttl", "allkeys-lru"}) {
        if (server.policy.name == policy) continue;
        Remedy remedy{
            .name = "policy " + policy,
            .settings = throughout(patient.document, "maxmemory-policy", policy),
            .action = fmt::format("set maxmemory-policy to {}, with CONFIG SET or in the service's console", policy)};
        const bool spares_lasting_keys = policy.starts_with("volatile");
        if (server.policy.ranking == Ranking::none || (server.policy.volatile_only && !spares_lasting_keys)) {
            remedy.price = spares_lasting_keys ? "at the limit, any key with a TTL may be evicted"
                                               : "at the limit, any key may be evicted";
            remedy.burden = spares_lasting_keys ? 0.05 : 0.08;
        }
        remedies.push_back(std::move(remedy));
    }
}

void add_memory(std::vector<Remedy>& remedies, const Patient& patient) {
    const std::vector<Limit> limits = limits_of(patient.document);
    const double least = std::ranges::min(limits, {}, &Limit::bytes).bytes;
    const double wanted =
        std::min(patient.roomy->summary.peak_used_memory.value_or(0) * memory_margin, room_factor * least);
    const Scale scale(Scale::Kind::bytes);
    const double size = scale.round(wanted, wanted / 50);
    if (size <= least) return;

    Remedy remedy{.name = "maxmemory " + scale.spell(size),
                  .action = fmt::format("raise maxmemory to {}, or take a larger instance", scale.spell(size)),
                  .price = fmt::format("{} more memory to pay for", humanize(size - least, Unit::bytes)),
                  .burden = 0.05 + 0.3 * (size - least) / least};
    for (const Limit& limit : limits) {
        if (limit.bytes < size) remedy.settings.push_back({limit.path, scale.spell(size)});
    }
    remedies.push_back(std::move(remedy));
}

void add_upgrade(std::vector<Remedy>& remedies, const Version& current) {
    const Version* newest = &current;
    for (const Version& version : versions()) {
        if (version.family == current.family && version.release > newest->release) newest = &version;
    }
    if (newest == &current) return;
    const std::string name(newest->name);
    remedies.push_back(
        {.name = name,
         .settings = {{"server.version", name}},
         .action = "upgrade the server to " + name,
         .price = newest->confirmed ? "an upgrade" : "an upgrade, to a version modelled from source alone",
         .burden = 0.05});
}

}  // namespace

std::vector<Assignment> more_room(const Document& document) {
    std::vector<Assignment> settings;
    for (const auto& [path, bytes] : limits_of(document)) {
        settings.push_back({path, spell_bytes(std::llround(room_factor * bytes))});
    }
    return settings;
}

std::vector<Remedy> server_remedies(const Patient& patient) {
    const Summary& summary = patient.result.summary;
    const Settings server = settings_at_end(patient.result.scenario);
    std::vector<Remedy> remedies;
    if (summary.last_deadline_s) add_expiry_settings(remedies, patient, server);
    if (patient.roomy != nullptr && is_short_of_memory(summary)) {
        add_policies(remedies, patient, server);
        add_memory(remedies, patient);
    }
    add_upgrade(remedies, *server.version);
    return remedies;
}

}  // namespace ttlsim
