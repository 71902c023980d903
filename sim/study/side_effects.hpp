#pragma once

#include <string>
#include <vector>

#include "study/measure.hpp"

namespace ttlsim {

/// Something that a remedy makes worse.
struct SideEffect {
    std::string text;    ///< "peak memory 165 MB -> 290 MB"
    double burden = 0;   ///< where 1 would cancel a whole cure
    bool harms = false;  ///< it loses writes or data, which no gain makes up for
};

/// Every figure that is notably worse `after`, the groups that lose live keys, and what an added client costs.
std::vector<SideEffect> side_effects(const Result& before, const Result& after);

/// "peak memory 165 MB -> 290 MB"
std::string describe_change(const Measure& measure, const Result& before, const Result& after);

}  // namespace ttlsim
