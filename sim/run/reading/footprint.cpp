#include "run/reading/footprint.hpp"

namespace ttlsim {
namespace {

Figure first_seconds(const Incidents& incidents) {
    return incidents.first ? Figure(to_seconds(*incidents.first)) : Figure();
}

}  // namespace

void add_footprint(Summary& summary, const Server& server) {
    const Process& process = server.process();
    const Counters& counters = server.state().counters;
    summary.forks = counters.forks;
    summary.longest_fork_ms = to_milliseconds(counters.longest_fork);
    summary.defrag_cpu_s = to_seconds(counters.defrag_time);
    summary.peak_buffers = process.peak_buffers();
    summary.replica_cutoffs = counters.replica_cutoffs.count;
    summary.replica_cutoff_s = first_seconds(counters.replica_cutoffs);
    summary.full_syncs = counters.full_syncs;
    summary.subscriber_cutoff_s = first_seconds(counters.subscriber_cutoffs);
    summary.lost_events = counters.lost_events;
    if (!server.state().settings.predicts_rss()) return;

    const Residence& last = process.last();
    summary.peak_rss = process.peak_rss();
    summary.final_rss = last.rss();
    summary.settled_rss = last.rss() - last.unpurged;
    summary.stranded_rss = std::max<Bytes>(0, last.stranded);
    summary.peak_cow_bytes = process.peak_copied();

    const Residence& peak = process.peak();
    summary.peak_footprint = peak.footprint();
    summary.peak_footprint_s = to_seconds(peak.at);
    summary.footprint_data = peak.used - peak.buffers + std::min<Bytes>(0, peak.stranded);
    summary.footprint_buffers = peak.buffers + peak.waiting;
    summary.footprint_stranded = std::max<Bytes>(0, peak.stranded) + peak.unpurged;
    summary.footprint_overhead = peak.overhead;
    summary.footprint_copied = peak.copied;
    if (process.is_killed()) summary.oom_killed_s = summary.peak_footprint_s;
}

}  // namespace ttlsim
