#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "scenario/metrics/metrics.hpp"

namespace ttlsim {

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
