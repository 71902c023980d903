#include "study/measure.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

namespace ttlsim {
namespace {

/// The name itself, for a figure that studies do not show unasked.
std::string heading_of(std::string_view name) {
    if (constexpr std::string_view client = "clients.", latency = ".latency_p99_ms";
        name.starts_with(client) && name.ends_with(latency)) {
        return "latency p99 of " +
               std::string(name.substr(client.size(), name.size() - client.size() - latency.size()));
    }
    using Row = std::pair<std::string_view, std::string_view>;
    constexpr auto headings = std::to_array<Row>({
        {"refused_writes", "refused writes"},
        {"refusing_s", "refusing"},
        {"evicted_live", "live evicted"},
        {"drain_s", "drain"},
        {"still_dead", "dead at end"},
        {"peak_dead_bytes", "peak dead"},
        {"mean_dead_bytes", "mean dead"},
        {"peak_used_memory", "peak memory"},
        {"peak_miss_rate", "peak misses"},
        {"reclaim_lag_p99_s", "lag p99"},
        {"replication_bytes", "deletes replicated"},
        {"hit_rate", "hit rate"},
        {"first_eviction_s", "first eviction"},
        {"oom_killed_s", "killed at"},
        {"peak_footprint", "peak footprint"},
        {"stranded_rss", "stranded RSS"},
        {"defrag_cpu_s", "defrag CPU"},
        {"expiry_cpu_s", "expiry CPU"},
        {"longest_pause_ms", "longest pause"},
    });
    const auto* const row = std::ranges::find(headings, name, &Row::first);
    return std::string(row == headings.end() ? name : row->second);
}

}  // namespace

FigureRange Measure::range(std::span<const Result> runs) const {
    std::vector<Figure> figures;
    figures.reserve(runs.size());
    for (const Result& run : runs) figures.push_back(figure_of(run));
    return range_of(figures);
}

Measure measure_of(Figure Summary::*member) {
    return measure_of(FigureName(field_of(member).name));
}

Measure measure_of(const FigureName& figure) {
    return {figure.name(),
            heading_of(figure.name()),
            figure.unit(),
            figure.row().help,
            [figure](const Result& result) { return figure.in(result); },
            [figure](const Result& result) { return figure.error_in(result); }};
}

FigureRange range_of(std::span<const Figure> figures) {
    std::vector<double> reached;
    for (const Figure& figure : figures) {
        if (figure) reached.push_back(*figure);
    }
    if (reached.empty()) return {};
    std::ranges::sort(reached);

    FigureRange range{.low = reached.front()};
    const std::size_t count = figures.size();
    if (count / 2 < reached.size()) range.median = std::midpoint(reached[(count - 1) / 2], reached[count / 2]);
    if (reached.size() == count) range.high = reached.back();
    return range;
}

}  // namespace ttlsim
