#pragma once

#include <functional>
#include <vector>

#include "workload/spec.hpp"

namespace ttlsim {

/// A size rule as at most a few hundred weighted sizes, each standing for a narrow range of its distribution.
std::vector<WeightedSize> weighted_sizes(const SizeRule& rule);

/// Changes the sizes that a rule states: its one size, its ends, its median or its choices.
void resize(SizeRule& rule, const std::function<Bytes(Bytes)>& resized);

double mean_size(const SizeRule& rule);

}  // namespace ttlsim
