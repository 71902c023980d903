#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "study/remedy.hpp"
#include "workload/given_rules.hpp"

// What advice must know of each group of keys before it touches one.
namespace ttlsim {

/// A TTL below this marks locks and rate limits, whose meaning is their exact life.
inline constexpr Millis short_ttl = std::chrono::minutes{1};

inline bool is_short(const TtlChoice& choice) {
    return (choice.kind == TtlChoice::Kind::after || choice.kind == TtlChoice::Kind::every) && choice.time < short_ttl;
}

/// Why evicting the group's live keys under the scenario's policy breaks an application: "no TTL". Empty for a cache.
std::string why_not_a_cache(const Scenario& scenario, std::size_t group);

/// Whether the deaths in one of the result's groups have a part in the symptoms.
bool is_culprit(const Patient& patient, std::size_t group);

/// How long dead keys wait.
double drain_of(const Result& result);

}  // namespace ttlsim
