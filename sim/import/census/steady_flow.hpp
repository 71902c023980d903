#pragma once

#include <optional>
#include <span>
#include <vector>

#include "import/census/deadline_sketch.hpp"
#include "workload/spec.hpp"

// What the deadlines of one kind of key tell of its writers. If f(r) counts the keys with r left to live, then steady
// writers give an f that never rises: f(0) is their rate, and each fall of f is a TTL. Renewals make f rise toward the
// TTL. Keys that bunch, with few before them, were written at one time or for one deadline.
namespace ttlsim {

/// How many distinct keys are written to within a span of time.
struct Reach {
    double seconds = 0;
    double keys = 0;
};

struct SteadyFlow {
    TtlRule ttl;                 ///< its weights are shares of the writes
    std::vector<Reach> renewed;  ///< empty unless keys are renewed; the last is the whole TTL
};

/// Of stretches and points in order, as fit_deadlines() gives them: marks those that no steady writer explains.
/// The keys were seen so long after time 0.
std::vector<bool> find_bunches(std::span<const DeadlineSpan> fitted, Millis seen_at = {});

/// `spans` are a sketch's, without the bunches. Times may be up to `slack` too long. None for too few keys.
std::optional<SteadyFlow> infer_flow(const std::vector<DeadlineSpan>& spans, Millis slack);

/// The roundest time near `seconds`, or up to `slack` less: people choose round TTLs.
Millis round_ttl(double seconds, Millis slack = {});

/// One TTL, with jitter if it varies, that has this mean and standard deviation.
TtlChoice ttl_with_moments(double mean_s, double deviation_s, Millis slack = {});

/// In seconds, over the writes that set a deadline.
double mean_ttl(const TtlRule& rule);

/// To so many significant digits, for a scenario that people read.
double round_figure(double value, int digits = 3);

}  // namespace ttlsim
