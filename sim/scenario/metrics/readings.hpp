#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenario/metrics/metrics.hpp"

// The formats of a file of metrics. Each reader throws InputError, which starts with `file`.
namespace ttlsim {

/// One series as the file has it, with times in seconds on the file's own clock, in any order.
struct Readings {
    std::string name;
    std::vector<std::pair<double, double>> points;
};

std::vector<Readings> read_prometheus(std::string_view text, const std::string& file);
std::vector<Readings> read_metrics_csv(std::string_view text, const std::string& file);

}  // namespace ttlsim
