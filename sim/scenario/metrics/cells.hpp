#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Times and numbers as dashboards and spreadsheets write them.
namespace ttlsim {

/// Of a date whose year comes last.
enum class DateOrder : std::uint8_t { month_first, day_first };

/// Seconds, from a date with its time, or from a number of seconds or of milliseconds since 1970. A date without a zone
/// counts as UTC. None if `text` is neither.
std::optional<double> cell_time(std::string_view text, DateOrder order);

/// A number with any unit, such as "1.2 GiB", "35 K" or "12 ops/s". None for a gap. Throws InputError.
/// Where `comma_is_delimiter`, the file's decimal mark is a point.
std::optional<double> cell_number(std::string_view text, bool comma_is_delimiter);

}  // namespace ttlsim
