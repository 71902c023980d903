#include "report/chart/columns.hpp"

#include <algorithm>
#include <cmath>

namespace ttlsim::chart {
namespace {

/// How much `counter` rose a second, over the `window_s` before each sample.
Column rate_of(const Column& counter, const Column& t_s, double window_s) {
    Column rates;
    std::size_t first = 0;
    for (std::size_t index = 0; index < counter.size(); ++index) {
        while (first + 1 < index && t_s[index] - t_s[first + 1] > 0.999 * window_s) ++first;
        const double elapsed_s = t_s[index] - t_s[first];
        rates.push_back(elapsed_s > 0 ? std::max(0.0, counter[index] - counter[first]) / elapsed_s : 0);
    }
    return rates;
}

/// Over less than this, a rate in a long run is mostly chance.
double window_of(const Series& series, double least_s) {
    return series.t_s.empty() ? least_s : std::max(least_s, series.t_s.back() / 400);
}

}  // namespace

double highest(const Column& column) {
    double most = 0;
    for (const double value : column) most = std::fmax(most, value);
    return most;
}

Column without(Column whole, const Column& part) {
    for (std::size_t index = 0; index < std::min(whole.size(), part.size()); ++index) {
        whole[index] = std::max(0.0, whole[index] - part[index]);
    }
    return whole;
}

Column expiry_cpu(const Series& series) {
    // Averaged twice, or else the beat of the samples against the cron ticks is all that shows.
    Column busy_s = rate_of(series.expire_cycle_cpu_milliseconds, series.t_s, 0.5);
    for (std::size_t index = 1; index < busy_s.size(); ++index) {
        busy_s[index] = busy_s[index - 1] + busy_s[index] / 1e3 * (series.t_s[index] - series.t_s[index - 1]);
    }
    return rate_of(busy_s, series.t_s, 0.6);
}

Column miss_rate(const Series& series) {
    return rate_of(series.keyspace_misses, series.t_s, 1);
}

Column hit_rate(const Series& series) {
    Column hits = rate_of(series.keyspace_hits, series.t_s, window_of(series, 1));
    const Column misses = rate_of(series.keyspace_misses, series.t_s, window_of(series, 1));
    if (highest(misses) == 0 || hits.empty()) return {};
    for (std::size_t index = 0; index < hits.size(); ++index) {
        const double reads = hits[index] + misses[index];
        hits[index] = reads > 0 ? hits[index] / reads : NAN;
    }
    return hits;
}

}  // namespace ttlsim::chart
