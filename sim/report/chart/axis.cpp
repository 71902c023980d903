#include "report/chart/axis.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

namespace ttlsim::chart {
namespace {

constexpr double minute = 60;
constexpr double hour = 3'600;
constexpr double day = 86'400;

/// Keeps rounding error from adding or losing a tick.
constexpr double slack = 1e-9;

struct Multiple {
    double size;
    std::string_view suffix;
};

constexpr auto counts = std::to_array<Multiple>({{1, ""}, {1e3, "k"}, {1e6, "M"}, {1e9, "B"}, {1e12, "T"}});
constexpr auto sizes = std::to_array<Multiple>({{1, " B"}, {1e3, " kB"}, {1e6, " MB"}, {1e9, " GB"}, {1e12, " TB"}});
constexpr auto times = std::to_array<Multiple>({{1e-3, " ms"}, {1, " s"}, {minute, " min"}, {hour, " h"}, {day, " d"}});

/// `value` in the largest multiple that `scale` reaches.
std::string in_multiple(double value, double scale, std::span<const Multiple> multiples) {
    const auto above = std::ranges::upper_bound(multiples.subspan(1), scale * (1 + slack), {}, &Multiple::size);
    const Multiple& multiple = *std::prev(above);
    return fmt::format("{:g}{}", value / multiple.size, multiple.suffix);
}

/// "90 s", "2 h" or "3h30m".
std::string time_label(double seconds, double step) {
    if (seconds < 2 * minute)
        return in_multiple(seconds, std::min(step < 0.1 ? step : std::max(step, 1.0), minute), times);
    const std::string spelt = spell_duration(from_seconds(seconds));
    return spelt.find_first_of("dhms") + 1 < spelt.size() ? spelt : in_multiple(seconds, seconds, times);
}

std::string tick_label(double value, double step, Unit unit) {
    if (value == 0) return "0";
    switch (unit) {
        case Unit::count: return in_multiple(value, value, counts);
        case Unit::per_second: return in_multiple(value, value, counts) + "/s";
        case Unit::bytes: return in_multiple(value, value, sizes);
        case Unit::seconds: return time_label(value, step);
        case Unit::milliseconds: return in_multiple(value / 1e3, std::min(step / 1e3, 1.0), times);
        case Unit::share: return fmt::format("{:g}%", value * 100);
        case Unit::percent: return fmt::format("{:g}%", value);
    }
    return {};
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
double decimal_step(double least) {
    const double power = std::pow(10.0, std::floor(std::log10(least)));
    for (const double factor : {1.0, 2.0, 5.0}) {
        if (factor * power * (1 + slack) >= least) return factor * power;
    }
    return 10 * power;
}

double round_step(double least, Unit unit) {
    if (unit == Unit::count || unit == Unit::bytes) return decimal_step(std::max(least, 1.0));
    if (unit != Unit::seconds || least <= 1) return decimal_step(least);
    const auto step = std::ranges::lower_bound(round_seconds(), least);
    return step == round_seconds().end() ? decimal_step(least / day) * day : *step;
}

Axis ticked(double high, double step, Unit unit) {
    Axis axis{.high = high};
    for (int index = 0; index * step <= high * (1 + slack); ++index) {
        axis.ticks.push_back({index * step, tick_label(index * step, step, unit)});
    }
    return axis;
}

}  // namespace

Axis value_axis(double highest, Unit unit) {
    constexpr double most_steps = 5;
    if (!(highest > slack)) highest = 1;
    // Magnified, the idle cost of the cycle would look like load.
    if (unit == Unit::share) highest = std::max(highest, 0.001);
    const double step = round_step(highest / most_steps, unit);
    return ticked(std::ceil(highest / step - slack) * step, step, unit);
}

Axis span_axis(double end, Unit unit) {
    constexpr double most_steps = 8;
    if (!(end > slack)) end = 1;
    return ticked(end, round_step(end / most_steps, unit), unit);
}

std::span<const double> round_seconds() {
    static constexpr auto steps =
        std::to_array<double>({1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute,
                               30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day});
    return steps;
}

}  // namespace ttlsim::chart
