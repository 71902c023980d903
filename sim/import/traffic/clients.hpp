#pragma once

#include "import/census/key_plan.hpp"
#include "import/traffic/population.hpp"

namespace ttlsim {

/// A rate below this is left out.
inline constexpr double slowest_rate = 1e-5;

/// Nearly always finds a key that is there: one of the newest, or of the hottest.
inline constexpr Pick newest_keys{Pick::Kind::zipf, 1.5};

/// A client whose commands arrive at random, as they do from an application.
ClientSpec steady_client(std::string name, Verb verb, std::optional<std::size_t> group, double rate, Pick pick = {});

/// Reads keys that are never there, from a group that it adds.
ClientSpec missing_reader(KeyPlan& plan, double rate);

/// From now on every write makes a new key, after those that the group has.
void make_endless(PlannedGroup& group);

/// The keys that the group has are some of a population.
void make_population(PlannedGroup& group, const Population& population);

}  // namespace ttlsim
