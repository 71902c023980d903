// Remedies for the memory that the kernel sees: a kill, and RSS that stays.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "run/cluster.hpp"
#include "scenario/changes.hpp"
#include "study/remedy.hpp"
#include "study/scale.hpp"
#include "workload/round.hpp"

namespace ttlsim {
namespace {

const Scale byte_scale(Scale::Kind::bytes);

/// `other` joins `remedy`, as a second step of one change.
void join(Remedy& remedy, const Remedy& other, std::string_view setting) {
    remedy.settings.insert(remedy.settings.end(), other.settings.begin(), other.settings.end());
    remedy.action += fmt::format("; also {}", setting);
    if (!other.command.empty()) remedy.command = other.command + " && " + remedy.command;
}

void add_defrag(const Patient& patient, Prescription& prescription) {
    constexpr std::chrono::minutes time_to_work{5};
    const Result& result = patient.result;
    const Settings server = settings_at_end(result.scenario);
    // Other builds refuse to defragment.
    if (server.allocator != Allocator::jemalloc) return;

    Remedy usual = config_change(patient, "activedefrag", "yes");
    if (!result.scenario.duration) {
        usual.settings.push_back(
            {"duration", spell_duration(from_seconds(std::ceil(*result.summary.duration_s)) + time_to_work)});
    } else if (!result.summary.oom_killed_s) {
        usual.delay = time_to_work;
    }
    Remedy eager = usual;
    eager.name = "activedefrag, eager";
    eager.burden = 0.03;
    for (const auto& [name, value] :
         {std::pair{"active-defrag-ignore-bytes", "10485760"}, {"active-defrag-cycle-min", "25"}}) {
        join(eager, config_change(patient, name, value), fmt::format("{} to {}", name, value));
    }
    offer(patient, "activedefrag", server.active_defrag ? Treatment{eager} : Treatment{usual, eager}, prescription);
}

Treatment larger_containers(double limit, double needed) {
    Treatment sizes;
    for (const double margin : {1.05, 1.25}) {
        const double size = byte_scale.round(std::max(needed, limit) * margin, needed / 50);
        sizes.push_back({.name = "limit " + byte_scale.spell(size),
                         .settings = {{"machine.memory", byte_scale.spell(size)}},
                         .action = fmt::format("raise the memory limit of the container or the host to {}",
                                               byte_scale.spell(size))});
        add_price_of_memory(sizes.back(), limit, size);
    }
    return sizes;
}

/// Each byte less of data saves a byte of RSS, and up to one more of copied pages.
Treatment lower_maxmemories(const Patient& patient, double used, double excess) {
    Treatment sizes;
    for (const double factor : {0.6, 1.1, 2.0}) {
        const double wanted = used - factor * excess;
        if (wanted < used / 4) break;
        Remedy& remedy = sizes.emplace_back(
            config_change(patient, "maxmemory", byte_scale.spell(byte_scale.round(0.98 * wanted, wanted / 50))));
        remedy.price = fmt::format("room for {} less data", humanize(used - wanted, Unit::bytes));
        remedy.burden = 0.05;
    }
    return sizes;
}

/// The instants at which RSS is least, before the snapshot that needs most and after it.
std::vector<Duration> calm_times(const Result& unkilled) {
    const Series& series = unkilled.series;
    const auto rss = series.used_memory_rss.begin();
    const auto peak =
        std::ranges::lower_bound(series.t_s, unkilled.summary.peak_footprint_s.value_or(0)) - series.t_s.begin();
    // A snapshot at either end of the run would be outside it.
    const auto margin = std::ssize(series.t_s) / 10;
    std::vector<Duration> calm;
    for (const auto& [from, to] :
         {std::pair{peak + margin, std::ssize(series.t_s) - margin}, {margin, peak - margin}}) {
        if (from < to)
            calm.push_back(from_seconds(std::ceil(series.t_s.begin()[std::min_element(rss + from, rss + to) - rss])));
    }
    return calm;
}

void add_snapshot_moves(const Patient& patient, Prescription& prescription) {
    const Scenario& scenario = patient.result.scenario;
    const std::vector<Duration> calm = calm_times(patient.unkilled);
    for (const ClientSpec& client : scenario.clients) {
        if (!asks_for_forks(client) || client.stop != never) continue;
        Treatment sizes;
        for (const Duration at : calm) {
            sizes.push_back(
                {.name = fmt::format("{} at {}", client.name, spell_duration(at)),
                 .settings = {{"clients." + client.name + ".start", spell_duration(at)}},
                 .action = fmt::format("move the snapshot of {} from {} to {} into the run, when least is resident",
                                       client.name, spell_duration(client.start - run_start), spell_duration(at)),
                 .burden = 0.03});
        }
        prescription.treatments.push_back(std::move(sizes));
    }
    if (scenario.server.save.empty()) return;

    Remedy elsewhere = config_change(patient, "save", "");
    elsewhere.command.clear();  // by itself, it would only end the snapshots
    elsewhere.name = "snapshot on a replica";
    elsewhere.action = "remove the save points of this server, and take snapshots on a replica that has room for them";
    elsewhere.price = "a replica to run; this server then restarts empty, so it must not come back as the primary";
    elsewhere.burden = 0.35;
    Treatment sizes;
    for (const Duration at : calm) {
        Remedy& remedy = sizes.emplace_back(elsewhere);
        remedy.name = "snapshot at " + spell_duration(at);
        remedy.settings.push_back(
            {"clients." + unused_client_name(scenario, "snapshot"),
             fmt::format(R"({{"send":["BGSAVE"],"start":"{}","limit":1,"repeat":"1d"}})", spell_duration(at))});
        remedy.action = fmt::format(
            "remove the save points, and have a job send BGSAVE once a day, at what is {} into this run, when least is "
            "resident",
            spell_duration(at));
        remedy.price = "a crash loses up to a day of writes";
        remedy.burden = 0.3;
    }
    offer(patient, "save", std::move(sizes), prescription);
    offer(patient, "save", {elsewhere}, prescription);
}

}  // namespace

void prescribe_for_rss(const Patient& patient, Prescription& prescription) {
    const Summary& summary = neediest_node(patient.unkilled);
    const bool is_killed = patient.result.summary.oom_killed_s.has_value();
    if (is_killed ? summary.footprint_stranded > summary.peak_footprint.value_or(0) / 20
                  : patient.has("stranded_rss")) {
        add_defrag(patient, prescription);
    }
    if (!is_killed) return;
    const auto limit = static_cast<double>(patient.result.scenario.machine.memory);
    const double needed = patient.needed_bytes.value_or(summary.peak_footprint.value_or(limit));
    prescription.treatments.push_back(larger_containers(limit, needed));
    offer(patient, "maxmemory", lower_maxmemories(patient, summary.peak_used_memory.value_or(0), needed - limit),
          prescription);
    if (summary.footprint_copied > 0) add_snapshot_moves(patient, prescription);
}

}  // namespace ttlsim
