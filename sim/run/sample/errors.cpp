#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "run/figures.hpp"
#include "run/sample/estimates.hpp"
#include "run/sample/size.hpp"
#include "scenario/changes.hpp"

namespace ttlsim {
namespace {

/// With none in the sample, the whole has fewer than this many times N, 95 times in 100.
constexpr double unseen_events = 3;

double rounded(double error, Unit unit) {
    if (is_amount(unit) || error == 0) return std::ceil(error);
    const double step = std::pow(10.0, 2 - std::floor(std::log10(error)));
    return std::ceil(error * step) / step;
}

/// The spread of the checks is chance, which is smaller at the finer N by the root of the ratio. Their distance from
/// the figure is the effect of sampling itself, which falls with N at least as fast.
double error_of(double figure, std::span<const double> checks, std::uint32_t one_in) {
    constexpr double spreads = 2.7;
    const double share_of_the_distance = 1 / (std::sqrt(coarser) - 1);
    const auto count = static_cast<double>(checks.size());
    const double mean = std::accumulate(checks.begin(), checks.end(), 0.0) / count;
    double squares = 0;
    for (const double check : checks) squares += (check - mean) * (check - mean);
    // A whole run is a matter of chance too.
    const double variance = squares / (count - 1) / coarser * (1 + 1.0 / one_in);
    return spreads * std::sqrt(variance) + share_of_the_distance * std::abs(mean - figure);
}

/// Four checks give a ragged band, so each row takes the mean of its neighbours.
Series::Column smoothed(const Series::Column& errors, Unit unit) {
    const auto reach = std::ssize(errors) / 200;
    Series::Column band;
    band.reserve(errors.size());
    for (std::ptrdiff_t row = 0; row < std::ssize(errors); ++row) {
        const auto near = std::min({reach, row, std::ssize(errors) - 1 - row});
        const double sum = std::accumulate(errors.begin() + row - near, errors.begin() + row + near + 1, 0.0);
        band.push_back(rounded(sum / static_cast<double>(2 * near + 1), unit));
    }
    return band;
}

Series series_errors(const Result& result, std::span<const Result> checks) {
    Series errors;
    std::vector<double> values(checks.size());
    for (const auto& field : series_fields()) {
        const Series::Column& column = result.series.*field.member;
        Series::Column raw;
        raw.reserve(column.size());
        for (std::size_t row = 0; row < column.size(); ++row) {
            std::ranges::transform(checks, values.begin(), [&](const Result& check) {
                return value_at(check.series, check.series.*field.member, result.series.t_s[row]);
            });
            raw.push_back(error_of(column[row], values, result.one_in));
        }
        errors.*field.member = smoothed(raw, field.unit);
    }
    errors.t_s = result.series.t_s;
    return errors;
}

/// Whether the most keys that a table held are within their error of the number at which it doubles.
bool is_on_a_tables_edge(const Result& result, Series::Column Series::*keys) {
    const Settings& server = result.scenario.server;
    if (server.cluster_enabled && server.version->table_per_slot) return false;
    const Series::Column& column = result.series.*keys;
    const auto peak = static_cast<std::size_t>(std::ranges::max_element(column) - column.begin());
    const double error = (result.errors.series.*keys)[peak];
    const double keys_a_bucket = server.version->tables.buckets == Buckets::seven_slots ? 7 : 1;
    const auto doublings = [&](double held) { return std::ceil(std::log2(std::max(1.0, held / keys_a_bucket))); };
    return doublings(column[peak] - error) != doublings(column[peak] + error);
}

/// The checks can all fall on the same side of that edge as the sample, and the whole on the other.
void allow_for_a_doubling(Result& result) {
    if (!is_on_a_tables_edge(result, &Series::dbsize) && !is_on_a_tables_edge(result, &Series::expires)) return;
    const double bytes = std::ranges::max(result.series.table_bytes);
    for (const auto figure : {&Summary::peak_used_memory, &Summary::final_used_memory, &Summary::peak_rss,
                              &Summary::final_rss, &Summary::settled_rss, &Summary::peak_footprint}) {
        if (Figure& error = result.errors.summary.*figure) *error += bytes;
    }
    result.warnings.push_back(
        fmt::format("The keys come so near the number at which the server's tables double that this sample cannot tell "
                    "whether they do. That is up to {} more or less.",
                    humanize(bytes, Unit::bytes)));
}

/// A sample that shows none of an event has not shown that there is none, unless the event cannot happen.
void allow_for_unseen_events(Result& result) {
    // So many keys with a TTL do not run out by chance.
    const double ample_victims = 100.0 * result.one_in;
    const Series& series = result.series;
    const std::vector<Settings> settings = settings_in_turn(result.scenario);
    // The peak may lie between two rows.
    const double margin = *result.summary.peak_used_memory + *result.errors.summary.peak_used_memory -
                          std::ranges::max(series.used_memory);
    bool may_evict = false;
    bool may_refuse = false;
    for (std::size_t row = 0, turn = 0; row < series.t_s.size(); ++row) {
        while (turn + 1 < settings.size() && to_seconds(result.scenario.changes[turn].at) < series.t_s[row]) ++turn;
        const auto limit = static_cast<double>(settings[turn].maxmemory);
        if (limit == 0 || series.used_memory[row] + margin < limit) continue;
        const EvictionPolicy& policy = settings[turn].policy;
        const double victims =
            policy.volatile_only ? series.expires[row] - result.errors.series.expires[row] : HUGE_VAL;
        may_evict |= policy.ranking != Ranking::none;
        may_refuse |= policy.ranking == Ranking::none || victims < ample_victims;
    }

    const auto allow = [&](Figure& error, bool possible) {
        if (possible) error = std::max(error.value_or(0), unseen_events * result.one_in);
    };
    Errors& errors = result.errors;
    const bool some_died = result.summary.last_deadline_s.has_value();
    allow(errors.summary.refused_writes, may_refuse);
    allow(errors.summary.evicted_live, may_evict);
    allow(errors.summary.evicted_dead, may_evict && some_died);
    allow(errors.summary.misses, result.summary.hits > 0);
    if (may_refuse) errors.summary.refusing_s = std::max(*errors.summary.refusing_s, 0.1 * result.one_in);
    for (GroupResult& group : errors.keys) {
        allow(group.evicted_live, may_evict);
        allow(group.evicted_dead, may_evict && some_died);
    }
    for (std::size_t client = 0; client < errors.clients.size(); ++client) {
        allow(errors.clients[client].refused, may_refuse);
        allow(errors.clients[client].misses, result.clients[client].hits > 0);
    }
}

}  // namespace

void estimate_errors(Result& result, std::span<const Result> checks) {
    result.errors = {result.summary, result.keys, result.clients, series_errors(result, checks)};
    for_each_figure(result, [&](const auto& field, const auto& of) {
        if (!of(result)) return;
        const double figure = *of(result);
        std::vector<double> values;
        for (const Result& check : checks) {
            // What a check did not reach lies at its end or beyond.
            if (of(check) || field.unit == Unit::seconds)
                values.push_back(of(check).value_or(*check.summary.duration_s));
        }
        double error = values.size() > 1 ? error_of(figure, values, result.one_in) : figure;
        // The checks are too coarse to see an event of which the sample has only a few.
        const double events = figure / result.one_in;
        if (field.unit == Unit::count && field.scaling == Scaling::amount && events < 1000) {
            error = std::max(error, 2 * std::sqrt(events) * result.one_in);
        }
        // Rounding keys, slabs and ticks to whole ones leaves a little that all the runs share.
        if (error > 0) error += figure / 1000;
        of(result.errors) = rounded(error, field.unit);
    });
    // The sample has fewer ticks and commands, so it seldom meets the very worst of them.
    *result.errors.summary.longest_pause_ms += *result.summary.longest_pause_ms;
    allow_for_a_doubling(result);
    allow_for_unseen_events(result);
}

}  // namespace ttlsim
