#pragma once

#include <span>
#include <string>

#include "report/gate_files.hpp"
#include "report/study/subject.hpp"
#include "run/measure.hpp"
#include "study/sweep.hpp"

namespace ttlsim {

std::string sweep_text(const Sweep& sweep, std::span<const Measure> measures, const Subject& subject,
                       const Style& style);

GateReport sweep_gate_report(const Sweep& sweep, std::span<const Measure> measures, const Subject& subject);

/// The cells whose first run the page shows over time, and so needs the series of.
std::vector<std::size_t> cells_over_time(const Sweep& sweep, std::span<const Measure> measures);

chart::Page sweep_page(const Sweep& sweep, std::span<const Measure> measures, const Subject& subject,
                       const chart::Recipe& recipe);

}  // namespace ttlsim
