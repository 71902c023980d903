#pragma once

#include "run/result.hpp"

namespace ttlsim {

/// A mean over a run tends to that of its last periods, for as long as the traffic goes on.
struct LateMean {
    double value;
    double error;  ///< of chance and of a sample
};

/// None for other figures than the summary's means, or where the run has too little after its last event.
std::optional<LateMean> late_mean(const FieldRow& figure, const Result& run);

}  // namespace ttlsim
