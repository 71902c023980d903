#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/metrics/metrics.hpp"

// The parts of read_metrics().
namespace ttlsim {

// The formats of a file of metrics. Each reader throws InputError, which starts with `file`.

/// One series as the file has it, with times in seconds on the file's own clock, in any order.
struct Readings {
    std::string name;
    std::vector<std::pair<double, double>> points;
};

std::vector<Readings> read_prometheus(std::string_view text, const std::string& file);
std::vector<Readings> read_metrics_csv(std::string_view text, const std::string& file);

// Times and numbers as dashboards and spreadsheets write them.

/// Of a date whose year comes last.
enum class DateOrder : std::uint8_t { month_first, day_first };

/// Seconds, from a date with its time, or from a number of seconds or of milliseconds since 1970. A date without a zone
/// counts as UTC. None if `text` is neither.
std::optional<double> cell_time(std::string_view text, DateOrder order);

/// A number with any unit, such as "1.2 GiB", "35 K" or "12 ops/s". None for a gap. Throws InputError.
/// Where `comma_is_delimiter`, the file's decimal mark is a point.
std::optional<double> cell_number(std::string_view text, bool comma_is_delimiter);

// The metrics that are known by name.

/// What one reading is.
enum class Form : std::uint8_t {
    level,
    total,       ///< events since the server started
    per_second,  ///< events, up to the reading
    per_minute,  ///< events, from the reading on
    per_period,  ///< events from the reading on, for as long as readings are apart
};

struct KnownMetric {
    std::string_view name;
    Quantity quantity;
    Form form;
};

/// The metric that a series' name or a column's heading holds, among whatever labels.
std::optional<KnownMetric> recognise_metric(std::string_view heading);

}  // namespace ttlsim
