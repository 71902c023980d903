#pragma once

#include "import/traffic/key_traffic.hpp"
#include "keyspace/version.hpp"
#include "workload/round.hpp"

// From what a capture shows to the words of a scenario.
namespace ttlsim {

/// The lines of a `send`. With `has_branch`, the steps for an absent key are among them, in a form that does no harm to
/// a present one. A command that `version` would not take is left out.
std::vector<std::string> spell_round(const RoundSeen& round, const KeyTraffic& traffic, bool has_branch,
                                     SendStyle& style, const Version& version);

/// One rule, or a mix of a few, for TTLs that were seen. There is at least one.
TtlRule ttl_of(std::vector<float> ttls_s);

/// The same, but `every` for deadlines that all lie on round times.
TtlRule ttl_of(const RoundSeen& round, const KeyTraffic& traffic);

/// The lengths of the values that the commonest write stores.
SizeRule value_sizes(const KeyTraffic& traffic);

}  // namespace ttlsim
