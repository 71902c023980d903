#include "run/sample/blind_spots.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "run/reading/client_result.hpp"
#include "scenario/changes.hpp"
#include "workload/zipf.hpp"

// The shares here were fitted to generated scenarios; docs/accuracy.md has the seeds, and the results on others.

namespace ttlsim {
namespace {

/// With none in the sample, the whole has fewer than this many times the weight of one, 95 times in 100.
constexpr double unseen_events = 3;

constexpr std::array resident_figures{&Summary::peak_rss, &Summary::final_rss, &Summary::settled_rss,
                                      &Summary::peak_footprint};

constexpr std::array used_figures{&Summary::peak_used_memory, &Summary::final_used_memory, &Summary::footprint_data};

class BlindSpots {
public:
    BlindSpots(Result& result, const Plan& plan)
        : result_(result),
          summary_(result.summary),
          errors_(result.errors.summary),
          plan_(plan),
          one_in_(result.one_in) {}

    /// The checks can all fall on the sample's side of the size at which a table doubles, and the whole on the other.
    void doubling() {
        if (!is_on_a_tables_edge(&Series::dbsize) && !is_on_a_tables_edge(&Series::expires)) return;
        const double bytes = std::ranges::max(result_.series.table_bytes);
        for (const auto figure : resident_figures) widen(figure, bytes);
        for (const auto figure : used_figures) widen(figure, bytes);
        result_.warnings.push_back(fmt::format(
            "The keys come so near the number at which the server's tables double that this sample cannot tell "
            "whether they do. That is up to {} more or less.",
            humanize(bytes, Unit::bytes)));
    }

    /// The whole run is a matter of chance too: in its sizes, and in when each of a few large keys goes. The checks
    /// show
    /// neither, as their sizes are dealt evenly and their few keys are as few.
    void chance_of_the_whole() {
        constexpr double few_keys = 64;
        double size_variance = 0, luck = 0;
        for (std::size_t index = 0; index < result_.scenario.keys.size(); ++index) {
            const GroupDemand& group = plan_.demand().groups[index];
            size_variance += group.keys * std::max(0.0, group.bytes_squared - group.bytes * group.bytes);
            const GroupResult& figures = result_.keys[index];
            if (group.keys > few_keys || (figures.peak_dead_bytes == 0 && summary_.evicted_live == 0)) continue;
            luck += group.bytes * std::sqrt(group.keys);
            if (figures.peak_dead_bytes > 0) *result_.errors.keys[index].peak_dead_bytes += group.bytes;
        }
        const double bytes = 2 * std::sqrt(size_variance) + luck;
        for (const auto figure : resident_figures) widen(figure, bytes);
        for (const auto figure : used_figures) widen(figure, bytes);
        // So much room more or less spares as many other keys.
        const double keys = bytes * std::ranges::max(result_.series.dbsize) / *summary_.peak_used_memory;
        if (summary_.evicted_live > 0) widen(&Summary::evicted_live, keys);
        for (std::size_t index = 0; index < result_.keys.size() && summary_.evicted_live > 0; ++index)
            *result_.errors.keys[index].evicted_live +=
                keys * *result_.keys[index].evicted_live / *summary_.evicted_live;
    }

    /// A small heap cannot tell a little waste from chance.
    void waste() {
        constexpr double share_of_the_memory = 0.02, share_of_the_waste = 0.2, last_slabs = 3e6;
        if (!summary_.peak_rss) return;
        const double at_the_end =
            last_slabs + share_of_the_memory * *summary_.final_rss + share_of_the_waste * *summary_.stranded_rss;
        const double at_the_peak =
            last_slabs + share_of_the_memory * *summary_.peak_rss + share_of_the_waste * *summary_.footprint_stranded;
        for (const auto figure : {&Summary::final_rss, &Summary::settled_rss, &Summary::stranded_rss})
            widen(figure, at_the_end);
        for (const auto figure : {&Summary::peak_rss, &Summary::peak_footprint, &Summary::footprint_stranded})
            widen(figure, at_the_peak);
        for (const auto figure : {&Summary::longest_fork_ms, &Summary::footprint_overhead})
            widen_by_share(figure, *errors_.peak_rss / *summary_.peak_rss);
    }

    /// A child meets few of a sample's writes, and what else it meets is luck.
    void copied_pages() {
        constexpr double share_of_the_copies = 0.4, share_of_the_memory = 0.005;
        if (!summary_.peak_rss || summary_.forks == 0) return;
        widen(&Summary::peak_cow_bytes,
              share_of_the_copies * *summary_.peak_cow_bytes + share_of_the_memory * *summary_.peak_rss);
        widen(&Summary::footprint_copied, *errors_.peak_cow_bytes);
    }

    /// Where the footprint comes near its peak at other times, the whole run's may be at any of them.
    void time_of_the_peak() {
        if (!summary_.peak_footprint || summary_.oom_killed_s) return;
        const Series& series = result_.series;
        double seconds = 0, data = 0, copied = 0, rest = 0;
        for (std::size_t row = 0; row < series.t_s.size(); ++row) {
            if (series.footprint[row] + *errors_.peak_footprint < *summary_.peak_footprint) continue;
            seconds = std::max(seconds, std::abs(series.t_s[row] - *summary_.peak_footprint_s));
            data = std::max(data,
                            std::abs(series.used_memory[row] - *summary_.footprint_data - *summary_.footprint_buffers));
            copied = std::max(copied, std::abs(series.cow_bytes[row] - *summary_.footprint_copied));
            rest = std::max(rest, std::abs(series.used_memory_rss[row] - series.used_memory[row] -
                                           *summary_.footprint_stranded - *summary_.footprint_overhead));
        }
        widen(&Summary::peak_footprint_s, seconds + tick_s());
        widen(&Summary::footprint_data, data);
        widen(&Summary::footprint_copied, copied);
        widen(&Summary::footprint_stranded, rest);
        // Requests that wait in sockets count as buffers too, and a sample sees few of them.
        widen(&Summary::footprint_buffers,
              *summary_.peak_footprint / 1000 + (seconds > 0 ? *summary_.peak_buffers : 0));
    }

    /// The sample has fewer ticks, commands and seconds, so it seldom meets the very worst of them.
    void extremes() {
        constexpr double share_of_a_pause = 0.15, short_pause_ms = 2, share_of_a_wait = 0.1, share_of_a_surge = 0.25;
        widen(&Summary::longest_pause_ms, share_of_a_pause * *summary_.longest_pause_ms + short_pause_ms);
        widen_by_share(&Summary::notify_delay_max_s, share_of_a_wait);
        // How far the worst of so many seconds is above their mean, by chance.
        const double rarity = std::log(1 + *summary_.duration_s);
        if (summary_.misses > 0)
            widen(&Summary::peak_miss_rate, std::sqrt(2 * rarity * *summary_.peak_miss_rate) + rarity +
                                                share_of_a_surge * *summary_.peak_miss_rate);
    }

    /// Stretched ticks find dead keys in lumps.
    void cycles() {
        constexpr double share = 0.08, share_of_a_quantile = 0.03, share_of_the_removals = 0.02, share_of_defrag = 0.3;
        for (const auto figure :
             {&Summary::reclaim_lag_p99_s, &Summary::notify_delay_p50_s, &Summary::notify_delay_p99_s})
            widen_by_share(figure, share_of_a_quantile);
        // So a command, the cycle or eviction may be the first to meet one.
        for (const auto figure : {&Summary::expired_lazy, &Summary::expired_active, &Summary::evicted_dead,
                                  &Summary::evicted_live, &Summary::notify_never})
            widen_by_share(figure, share_of_the_removals);
        widen_by_share(&Summary::defrag_cpu_s, share_of_defrag);
        for (const auto figure : {&Summary::expiry_cpu_s, &Summary::expiry_cpu_share, &Summary::limited_by_budget_s,
                                  &Summary::limited_by_stall_s, &Summary::lost_events})
            widen_by_share(figure, share);
        // What dies in one tick, as a share of the most that was dead. Checks hurry where that is large, and so hide
        // it.
        const double in_a_tick = (*summary_.expired_active + *summary_.expired_lazy) * tick_s() / *summary_.duration_s;
        const double lump = summary_.peak_dead_keys > 0 ? std::min(0.5, in_a_tick / *summary_.peak_dead_keys) : 0;
        const bool is_drained = summary_.drain_s && !is_still_dying();
        const double of_the_dead = lump + (lump > 0 && !is_drained ? share : 0);
        for (const auto figure :
             {&Summary::peak_dead_bytes, &Summary::peak_dead_keys, &Summary::replica_peak_dead_bytes,
              &Summary::mean_dead_bytes, &Summary::mean_dead_share, &Summary::still_dead})
            widen_by_share(figure, of_the_dead);
        for (std::size_t index = 0; index < result_.keys.size(); ++index) {
            GroupResult& own = result_.errors.keys[index];
            *own.peak_dead_bytes += of_the_dead * *result_.keys[index].peak_dead_bytes;
            for (const auto figure : {&GroupResult::expired, &GroupResult::evicted_dead, &GroupResult::evicted_live})
                *(own.*figure) += share_of_the_removals * *(result_.keys[index].*figure);
            *own.still_dead += of_the_dead * *result_.keys[index].still_dead;
            // Among other keys that die, its last one waits for as long as luck has it.
            if (own.drain_s && !is_drained) *own.drain_s += summary_.notify_delay_max_s.value_or(0);
        }
        // A wait is put down to its cause a whole tick at a time.

        for (const auto figure :
             {&Summary::limited_by_budget_s, &Summary::limited_by_stall_s, &Summary::limited_by_sample_s}) {
            if (summary_.last_deadline_s)
                widen(figure, summary_.*figure > 0 ? std::min(tick_s(), *(summary_.*figure)) : tick_s());
        }
        // While the sample has no dead key, the whole may have a few.
        if (!is_still_dying()) return;
        const double unseen_s = std::max(0.0, *summary_.duration_s - *summary_.limited_by_budget_s -
                                                  *summary_.limited_by_stall_s - *summary_.limited_by_sample_s);
        widen(&Summary::limited_by_sample_s, unseen_s);
        widen(&Summary::limited_by_fields_s,
              *summary_.limited_by_fields_s + (summary_.expired_fields > 0 ? tick_s() : 0));
        // So its drain may not be over. A null figure that keeps its error is one that the whole run may have.
        result_.summary.drain_s = result_.summary.replica_drain_s = std::nullopt;
    }

    /// Requests of several weights do not queue as real ones do, and pauses that the sample has at their real length
    /// look short beside its slow commands.
    void latencies() {
        constexpr double share_of_the_median = 0.05, resolution_ms = 0.001, share_of_a_collision = 0.75;
        const double forking_s = summary_.forks.value_or(0) * summary_.longest_fork_ms.value_or(0) / 1e3;
        const bool pauses_often = summary_.limited_by_budget_s.value_or(0) + forking_s > *summary_.duration_s / 200;
        auto errors = result_.errors.clients.begin();
        for (const auto& [spec, figures] : clients_of(result_)) {
            ClientResult& own = *errors++;
            *own.commands += weight_of(spec) - 1;
            if (own.first_accepted_s && figures.refused == 0)
                *own.first_accepted_s += *figures.first_accepted_s - to_seconds(spec.start);
            if (!figures.latency_p50_ms) continue;
            const double median_ms = *figures.latency_p50_ms;
            *own.latency_p50_ms += share_of_the_median * median_ms + resolution_ms;
            *own.latency_p99_ms +=
                share_of_a_collision * median_ms +
                (weight_of(spec) < one_in_ || spec.only_watches() ? *figures.latency_p99_ms - median_ms : 0) +
                (pauses_often ? *summary_.longest_pause_ms : 0);
        }
    }

    /// Where a cache holds only a few of the sample's keys, the first of them blurs ranks that hit with ranks that
    /// miss.
    void blurred_heads() {
        constexpr double ample_keys = 8;
        auto errors = result_.errors.clients.begin();
        for (const auto& [spec, figures] : clients_of(result_)) {
            ClientResult& own = *errors++;
            if (!spec.refill || !spec.group || spec.pick.kind != Pick::Kind::zipf) continue;
            const double weight = weight_of(spec);
            const std::optional<std::uint64_t> count = result_.scenario.keys[*spec.group].count;
            if (!count || weight == 1 || plan_.demand().groups[*spec.group].asked_for >= ample_keys * weight) continue;
            const double head = zipf_weight(0, weight, spec.pick.exponent) /
                                zipf_weight(0, static_cast<double>(*count), spec.pick.exponent);
            const double reads = std::min(1.0, head) * (*figures.hits + *figures.misses) / 2;
            for (Figure* error : {&own.hits, &own.misses, &own.commands, &errors_.hits, &errors_.misses,
                                  &errors_.commands, &errors_.expired_lazy, &result_.errors.keys[*spec.group].expired})
                **error += reads;
            if (reads > 0) widen(&Summary::hit_rate, reads / (*summary_.hits + *summary_.misses));
        }
    }

    /// A sample that shows few of an event, or none, has not shown that the whole has as few.
    void rare_events() {
        const auto [may_evict, may_refuse] = what_the_limit_may_do();
        const bool has_ttls = std::ranges::max(result_.series.expires) > 0;
        const bool some_died = summary_.last_deadline_s.has_value();
        const bool still_dying = is_still_dying();
        const bool may_miss = summary_.hits > 0 && (some_died || may_evict);
        const auto allow = [](Figure figure, Figure& error, double weight, bool is_possible) {
            if (figure > 0 || is_possible)
                error = std::max(*error,
                                 std::max(2 * std::sqrt(*figure * weight), figure == 0 ? unseen_events * weight : 0));
        };

        double heaviest_refused = 0;
        auto of_client = result_.errors.clients.begin();
        for (const auto& [spec, figures] : clients_of(result_)) {
            const double weight = weight_of(spec) > 1 ? weight_of(spec) : 0;
            allow(figures.refused, of_client->refused, weight_of(spec), may_refuse && spec.writes());
            allow(figures.misses, of_client->misses, weight, figures.hits > 0 && may_miss);
            allow(figures.hits, of_client->hits, weight, figures.misses > 0);
            if (spec.writes()) heaviest_refused = std::max(heaviest_refused, weight_of(spec));
            ++of_client;
        }
        for (std::size_t index = 0; index < result_.keys.size(); ++index) {
            const GroupResult& figures = result_.keys[index];
            GroupResult& own = result_.errors.keys[index];
            const double weight =
                index < result_.scenario.keys.size() ? static_cast<double>(plan_.weight_of(index)) : one_in_;
            const bool churns = index < result_.scenario.keys.size() && is_churning(index);
            const bool dies = figures.peak_dead_bytes > 0 || churns;
            if (churns && weight > 1)
                *own.peak_dead_bytes += unseen_events * weight * plan_.demand().groups[index].bytes;
            allow(figures.evicted_live, own.evicted_live, weight, may_evict);
            allow(figures.evicted_dead, own.evicted_dead, weight, may_evict && dies);
            allow(figures.expired, own.expired, weight, churns && weight > 1);
            allow(figures.still_dead_fields, own.still_dead_fields, weight, figures.expired_fields > 0 && still_dying);
            allow(figures.still_dead, own.still_dead, weight, churns || (figures.expired > 0 && still_dying));
        }
        for (const auto& [figure, is_possible] :
             {std::pair(&Summary::evicted_live, may_evict),
              {&Summary::evicted_dead, may_evict && has_ttls},
              {&Summary::still_dead, still_dying},
              {&Summary::notify_never, still_dying || (may_evict && has_ttls)},
              {&Summary::expired_lazy, (some_died || still_dying) && summary_.commands > 0},
              {&Summary::expired_active, still_dying},
              {&Summary::peak_dead_keys, still_dying},
              {&Summary::lost_events, false},
              {&Summary::still_dead_fields, still_dying && summary_.expired_fields > 0}}) {
            allow(summary_.*figure, errors_.*figure, one_in_, is_possible);
        }
        if (still_dying)
            widen(&Summary::peak_dead_bytes, unseen_events * one_in_ * *summary_.peak_used_memory /
                                                 std::max(1.0, std::ranges::max(result_.series.dbsize)));
        allow(summary_.misses, errors_.misses, summary_.misses == 0 ? one_in_ : 0, may_miss);
        allow(summary_.refused_writes, errors_.refused_writes, heaviest_refused, may_refuse);
        if (may_refuse) errors_.refusing_s = std::max(*errors_.refusing_s, tick_s());

        if (errors_.evicted_live > 0 && !summary_.first_eviction_s) errors_.first_eviction_s = summary_.duration_s;
        if (errors_.refused_writes > 0 && !summary_.first_refusal_s) errors_.first_refusal_s = summary_.duration_s;
    }

private:
    void widen(Figure Summary::*figure, double more) {
        if (Figure& error = errors_.*figure) *error += more;
    }
    void widen_by_share(Figure Summary::*figure, double share) {
        widen(figure, share * (summary_.*figure).value_or(0));
    }

    [[nodiscard]] double tick_s() const { return one_in_ / result_.scenario.server.hz; }
    /// Whether the group's keys are old enough by the end to be dying one by one, and some keys are left to.
    [[nodiscard]] bool is_churning(std::size_t index) const {
        const GroupDemand& group = plan_.demand().groups[index];
        const GroupSpec& spec = result_.scenario.keys[index];
        const bool starts_old = spec.keys_at_start() != 0 && spec.age == GroupSpec::Age::steady;
        return group.deaths_a_second > 0 && result_.series.expires.back() > 0 &&
               (starts_old || group.keys < group.deaths_a_second * *summary_.duration_s);
    }
    /// Whether keys die one by one up to the end.
    [[nodiscard]] bool is_still_dying() const {
        constexpr double late = 0.9;
        for (std::size_t group = 0; group < result_.scenario.keys.size(); ++group) {
            if (is_churning(group)) return true;
        }
        return summary_.last_deadline_s > late * *summary_.duration_s && !result_.deadline_windows.empty() &&
               result_.deadline_windows.back().to_s > result_.deadline_windows.back().from_s;
    }

    [[nodiscard]] double weight_of(const ClientSpec& client) const {
        return client.group && !client.only_watches() ? static_cast<double>(plan_.weight_of(*client.group)) : one_in_;
    }

    /// Whether the most keys that a table held are within their error of the number at which it doubles.
    [[nodiscard]] bool is_on_a_tables_edge(Series::Column Series::*keys) const {
        const Settings& server = result_.scenario.server;
        if (server.cluster_enabled && server.version->table_per_slot) return false;
        const Series::Column& column = result_.series.*keys;
        const auto peak = static_cast<std::size_t>(std::ranges::max_element(column) - column.begin());
        const double error = (result_.errors.series.*keys)[peak];
        const double keys_a_bucket = server.version->tables.buckets == Buckets::seven_slots ? 7 : 1;
        const auto doublings = [&](double held) { return std::ceil(std::log2(std::max(1.0, held / keys_a_bucket))); };
        // A table of a few keys is of no account.
        return column[peak] > 64 * one_in_ && doublings(column[peak] - error) != doublings(column[peak] + error);
    }

    /// Whether maxmemory is within reach, where it evicts and where it refuses.
    [[nodiscard]] std::pair<bool, bool> what_the_limit_may_do() const {
        // So many keys with a TTL do not run out by chance.
        const double ample_victims = 100.0 * one_in_;
        const Series& series = result_.series;
        const std::vector<Settings> settings = settings_in_turn(result_.scenario);
        // The peak may lie between two rows.
        const double margin =
            *summary_.peak_used_memory + *errors_.peak_used_memory - std::ranges::max(series.used_memory);
        bool may_evict = false;
        bool may_refuse = false;
        for (std::size_t row = 0, turn = 0; row < series.t_s.size(); ++row) {
            while (turn + 1 < settings.size() && to_seconds(result_.scenario.changes[turn].at) < series.t_s[row])
                ++turn;
            const auto limit = static_cast<double>(settings[turn].maxmemory);
            if (limit == 0 || series.used_memory[row] + margin < limit) continue;
            const EvictionPolicy& policy = settings[turn].policy;
            const double victims =
                policy.volatile_only ? series.expires[row] - result_.errors.series.expires[row] : HUGE_VAL;
            may_evict |= policy.ranking != Ranking::none;
            may_refuse |= policy.ranking == Ranking::none || victims < ample_victims;
        }
        return {may_evict, may_refuse};
    }

    Result& result_;
    const Summary& summary_;
    Summary& errors_;
    const Plan& plan_;
    double one_in_;
};

}  // namespace

void allow_for_blind_spots(Result& result, const Plan& plan) {
    BlindSpots spots(result, plan);
    spots.doubling();
    spots.chance_of_the_whole();
    spots.waste();
    spots.copied_pages();
    spots.time_of_the_peak();
    spots.extremes();
    spots.cycles();
    spots.latencies();
    spots.blurred_heads();
    spots.rare_events();
}

}  // namespace ttlsim
