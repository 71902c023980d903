#pragma once

#include "command/request.hpp"
#include "core/random.hpp"
#include "workload/spec.hpp"

namespace ttlsim {

/// The least shift that a key can get; the greatest is `width` more.
Millis earliest_shift(const Jitter& jitter);

/// The shift that one key gets.
Millis draw_shift(const Jitter& jitter, Random& random);

/// Gives keys their TTLs by a rule. No rule means no TTL.
class TtlDrawer {
public:
    struct Start {
        Deadline deadline = no_deadline;
        Millis age{};  ///< since it got its TTL
        Millis ttl{};  ///< 0 unless by an `after` rule
    };

    explicit TtlDrawer(TtlRule rule);

    /// Whether apply() gives every request the same, whenever it is sent.
    [[nodiscard]] bool constant_for_requests() const;
    /// Whether every preloaded key starts the same.
    [[nodiscard]] bool constant_at_start(GroupSpec::Age age) const;
    [[nodiscard]] bool gives_ttls() const;

    void apply(Request& request, Instant now, Random& random) const;

    /// For a key that was written at time 0.
    Start fresh(Random& random) const;
    /// For a key on a server that has been running, which gets a new TTL `renewals` times a second. `place` runs from 0
    /// to 1 through the ages that it may have; none draws it.
    Start steady(double renewals, std::optional<double> place, Random& random) const;

private:
    const TtlChoice& choose(Random& random) const { return rule_.size() == 1 ? rule_.front() : rule_[mix_(random)]; }
    [[nodiscard]] bool draws_nothing() const { return rule_.size() == 1 && rule_.front().jitter.width == Millis{}; }
    Millis draw_held_ttl(double renewals, Random& random) const;

    TtlRule rule_;
    WeightedIndex mix_;
};

}  // namespace ttlsim
