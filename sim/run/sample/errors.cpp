#include <cmath>
#include <numeric>
#include <utility>

#include "run/figures.hpp"
#include "run/sample/blind_spots.hpp"
#include "run/sample/estimates.hpp"
#include "run/sample/size.hpp"

namespace ttlsim {
namespace {

double rounded(double error, Unit unit) {
    if (is_amount(unit) || error == 0) return std::ceil(error);
    const double step = std::pow(10.0, 2 - std::floor(std::log10(error)));
    return std::ceil(error * step) / step;
}

/// The spread of the checks is chance, which is smaller at the finer N by the root of the ratio. Their distance from
/// the figure is the effect of sampling itself, which falls with N at least as fast.
double error_of(double figure, std::span<const double> checks, std::uint32_t one_in) {
    constexpr double spreads = 3.2;  // Student's t, for four checks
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

}  // namespace

void estimate_errors(Result& result, std::span<const Result> checks, const Plan& plan) {
    Errors known =
        std::exchange(result.errors, {result.summary, result.keys, result.clients, series_errors(result, checks)});
    for_each_figure(result, [&](const auto& field, const auto& of) {
        std::vector<double> values;
        for (const Result& check : checks) {
            // What a check did not reach lies at its end or beyond.
            if (of(check) || (field.nature == Nature::first && of(result)))
                values.push_back(of(check).value_or(*check.summary.duration_s));
        }
        if (!of(result)) {
            if (field.nature != Nature::first && !values.empty()) of(result.errors) = std::ranges::max(values);
            return;
        }
        const double figure = *of(result);
        // Rounding keys, slabs and ticks to whole ones leaves a little that all the runs share.
        of(result.errors) = (values.size() > 1 ? error_of(figure, values, result.one_in) : figure) + figure / 1000 +
                            of(known).value_or(0);
    });
    BlindSpots(result, plan).allow_for_all();
    for_each_figure(result.errors, [&](const auto& field, const auto& of) {
        if (Figure& error = of(result.errors)) error = rounded(*error, field.unit);
    });
}

}  // namespace ttlsim
