#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "run/result.hpp"

namespace ttlsim {

/// How far the model may be from the real server, as a share of the real figure.
struct Tolerance {
    double memory = 0.02;
    double other = 0.25;
    double rss = 0.1;
    Bytes memory_slack = 200'000;  ///< for clients' buffers, which would decide the verdict on a tiny server
    Bytes rss_slack = 5'000'000;   ///< for the code and the libraries, which differ between builds
};

/// One figure, real and modelled.
struct Agreement {
    std::string_view label;
    Unit unit = Unit::count;
    Figure real, model;
    std::optional<double> tolerance;  ///< none for a figure that is only shown
    bool holds = true;

    /// As a share of the real figure; none if that is missing or 0.
    [[nodiscard]] Figure error() const;
};

/// A difference that chance explains does not count against the tolerance: a poll and a tick in a drain time, and
/// three standard deviations in a count.
std::vector<Agreement> compare(const Result& real, const Result& model, const Tolerance& tolerance);

}  // namespace ttlsim
