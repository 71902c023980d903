#include "run/gate/late_mean.hpp"

#include <cmath>

#include "run/figures.hpp"
#include "run/gate/timetable.hpp"
#include "scenario/relevance.hpp"

namespace ttlsim {
namespace {

/// Where the last whole periods begin that come after every event, in about the last third of the run.
Figure late_from_s(const Result& run) {
    constexpr double shortest_share = 0.1;
    const double end_s = *run.summary.duration_s;
    const Timetable timetable(run);
    const double quiet_s = end_s - std::max(timetable.last_step.at_s, timetable.last_deaths.at_s);
    double span_s = std::min(end_s / 3, quiet_s);
    if (timetable.period_s > 0) span_s = std::max(1.0, std::floor(span_s / timetable.period_s)) * timetable.period_s;
    return span_s > quiet_s || span_s < shortest_share * end_s ? Figure() : end_s - span_s;
}

}  // namespace

std::optional<LateMean> late_mean(const FieldRow& figure, const Result& run) {
    constexpr double deviations = 3;
    const Series& series = run.series;
    const auto goes_on = [&](const ClientSpec& client) {
        return names_keys(client) && client.lasting_pace(run.scenario.keys) > 0;
    };
    const bool is_of_hits = &figure == &field_of(&Summary::hit_rate);
    const bool is_of_bytes = &figure == &field_of(&Summary::mean_dead_bytes);
    if ((!is_of_hits && !is_of_bytes && &figure != &field_of(&Summary::mean_dead_share)) || series.t_s.empty() ||
        std::ranges::none_of(run.scenario.clients, goes_on))
        return std::nullopt;
    const Figure from_s = late_from_s(run);
    if (!from_s) return std::nullopt;
    const Summary& errors = run.errors.summary;
    if (is_of_hits) {
        const double hits = series.keyspace_hits.back() - value_at(series, series.keyspace_hits, *from_s);
        const double misses = series.keyspace_misses.back() - value_at(series, series.keyspace_misses, *from_s);
        if (hits + misses == 0) return std::nullopt;
        const double by_chance = deviations * std::sqrt(hits * misses / (hits + misses) * run.one_in) / (hits + misses);
        return LateMean{hits / (hits + misses), by_chance + errors.hit_rate.value_or(0)};
    }
    double rows = 0, sum = 0, squares = 0;
    for (std::size_t row = 0; row < series.t_s.size(); ++row) {
        if (series.t_s[row] < *from_s) continue;
        const double value =
            is_of_bytes ? series.dead_bytes[row] : series.dead_keys[row] / std::max(1.0, series.dbsize[row]);
        rows += 1;
        sum += value;
        squares += value * value;
    }
    const double by_chance = deviations * std::sqrt(std::max(0.0, squares - sum * sum / rows)) / rows;
    return LateMean{sum / rows,
                    by_chance + (is_of_bytes ? errors.mean_dead_bytes : errors.mean_dead_share).value_or(0)};
}

}  // namespace ttlsim
