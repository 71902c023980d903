#include "scenario/metrics/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/input_file.hpp"
#include "scenario/metrics/readings.hpp"

namespace ttlsim {
namespace {

constexpr std::size_t largest_metrics_mib = 64;

/// The shortest time between two readings.
double period_of(const Readings& readings) {
    double period_s = std::numeric_limits<double>::infinity();
    for (std::size_t next = 1; next < readings.points.size(); ++next) {
        period_s = std::min(period_s, readings.points[next].first - readings.points[next - 1].first);
    }
    return period_s;
}

/// Levels as they are, and events as a count that starts at 0 and never falls.
TimeSeries series_of(const Readings& readings, Form form, const std::string& file) {
    const double period_s = period_of(readings);
    if (period_s == 0) {
        throw InputError(
            fmt::format("{}: {} has two readings at one time; save the times with their seconds, and in UTC", file,
                        excerpt(readings.name)));
    }
    TimeSeries series;
    double count = 0;
    std::size_t falls = 0;
    auto [last_s, last] = readings.points.front();
    for (const auto& [time_s, value] : readings.points) {
        // A total falls when the server restarts. Across a gap, the reading next to it stands for all.
        if (form == Form::total) count += value < last ? value : value - last;
        if (form == Form::per_second) count += value * (time_s - last_s);
        if (form == Form::per_minute) count += last * (time_s - last_s) / 60;
        if (form == Form::per_period) count += last * (time_s - last_s) / period_s;
        falls += value < last ? 1 : 0;
        series.t_s.push_back(time_s);
        series.values.push_back(form == Form::level ? value : count);
        last_s = time_s;
        last = value;
    }
    if (form == Form::total && falls > 1 + readings.points.size() / 20) {
        throw InputError(
            fmt::format("{}: {} should be a running total, but falls {} times; if it is a rate, end its "
                        "heading with \"per second\"",
                        file, excerpt(readings.name), falls));
    }
    return series;
}

/// A database that has no keys has no series, so `part` adds no keys outside its own stretch of time.
void add_to(TimeSeries& sum, const TimeSeries& part, Quantity quantity) {
    const auto value_at = [&](const TimeSeries& series, double time_s) {
        const bool outside = series.t_s.empty() || time_s < series.t_s.front() || time_s > series.t_s.back();
        return series.t_s.empty() || (outside && quantity == Quantity::keys) ? 0 : series.at(time_s);
    };
    TimeSeries both;
    std::ranges::set_union(sum.t_s, part.t_s, std::back_inserter(both.t_s));
    for (const double time_s : both.t_s) both.values.push_back(value_at(sum, time_s) + value_at(part, time_s));
    sum = std::move(both);
}

}  // namespace

double TimeSeries::at(double time_s) const {
    const auto after = static_cast<std::size_t>(std::ranges::upper_bound(t_s, time_s) - t_s.begin());
    if (after == 0 || after == t_s.size()) return after == 0 ? values.front() : values.back();
    return std::lerp(values[after - 1], values[after], (time_s - t_s[after - 1]) / (t_s[after] - t_s[after - 1]));
}

const Metric* Metrics::find(Quantity quantity) const {
    const auto found = std::ranges::find(metrics, quantity, &Metric::quantity);
    return found == metrics.end() ? nullptr : &*found;
}

double Metrics::span_s() const {
    double end_s = 0;
    for (const Metric& metric : metrics) end_s = std::max(end_s, metric.series.t_s.back());
    return end_s;
}

Metrics read_metrics(const std::filesystem::path& file, const std::optional<std::string>& from) {
    const std::optional<double> from_s = from ? cell_time(*from, DateOrder::day_first) : 0;
    if (!from_s || (from && from_s != cell_time(*from, DateOrder::month_first))) {
        throw InputError(fmt::format("{} is not a time such as 2026-03-01T14:30:00Z", excerpt(*from)));
    }
    Metrics read{.file = file.string()};
    const std::string text = read_text_file(file, largest_metrics_mib);
    std::vector<Readings> all = (trim(text).starts_with('{') ? read_prometheus : read_metrics_csv)(text, read.file);

    std::map<Quantity, Metric> sums;
    std::map<std::string_view, std::size_t> copies;
    double start_s = std::numeric_limits<double>::infinity();
    for (Readings& readings : all) {
        const std::optional<KnownMetric> known = recognise_metric(readings.name);
        if (!known) read.unknown.push_back(readings.name);
        std::erase_if(readings.points, [&](const auto& point) { return point.first < *from_s; });
        if (!known || readings.points.size() < 2) continue;
        std::ranges::sort(readings.points);
        start_s = std::min(start_s, readings.points.front().first);

        Metric& sum = sums.try_emplace(known->quantity, Metric{known->quantity}).first->second;
        add_to(sum.series, series_of(readings, known->form, read.file), known->quantity);
        sum.sources.push_back(readings.name);
        // The exporter has a series of keys for each database.
        if (known->name != "redis_db_keys") sum.servers = std::max(sum.servers, ++copies[known->name]);
    }
    if (sums.empty()) {
        throw InputError(
            fmt::format("{}: has no two readings{} of a metric that ttlsim knows, such as redis_memory_used_bytes, "
                        "BytesUsedForCache or used_memory{}",
                        read.file, from ? " from that time on" : "",
                        read.unknown.empty() ? "" : fmt::format("; it has {}", excerpt(read.unknown.front()))));
    }
    for (auto& [quantity, metric] : sums) {
        for (double& time_s : metric.series.t_s) time_s -= start_s;
        read.metrics.push_back(std::move(metric));
    }
    return read;
}

}  // namespace ttlsim
