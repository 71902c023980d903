#pragma once

#include "core/pending.hpp"
#include "server/expiry/expiry_rounds.hpp"
#include "server/expiry/field_expiry.hpp"

namespace ttlsim {

/// The expiry cycle. In each database in turn it takes rounds of about twenty keys, and repeats while more than a
/// tenth of the last round was dead (a quarter, in 5.0), until its time is up. Cron runs the slow cycle, which has a
/// quarter of the tick. The event loop tries a fast cycle of a millisecond before each sleep, which runs only while
/// cycles keep running out of time: so traffic speeds up a mass expiry. Dead fields share its time.
class ActiveExpiry {
public:
    ActiveExpiry(ServerState& state, std::uint64_t seed) : state_(state), rounds_(state, seed), fields_(state) {}

    /// Returns the counter of what the dead keys that it leaves are waiting for.
    Duration& run_slow_cycle() { return run_cycle(state_.timers.slow_cycle, state_.timers.stretch, true); }
    [[nodiscard]] bool is_out_of_time() const { return out_of_time_; }

    /// Whether a fast cycle would do anything, time allowing.
    [[nodiscard]] bool wants_fast_cycle() const {
        return out_of_time_ ||
               (state_.version.dead_share_starts_fast_cycle && stale_percent() >= state_.settings.tolerated_percent());
    }
    /// In a turn of the event loop that stands for `weight` of them.
    void run_fast_cycle(std::int64_t weight);

    /// In a sample.
    void look_between_ticks();

    /// Slow cycles that found nothing, and were not run.
    void count_quiet_cycles(std::int64_t cycles);
    [[nodiscard]] ExpiryRounds& rounds() { return rounds_; }

    /// The first deaths, or a drain. Steady churn always leaves a few dead keys, and is neither.
    void report(std::vector<Pending>& pending, Instant now) const;
    /// A moving average of the dead share of the keys that cycles examine.
    [[nodiscard]] double stale_percent() const { return stale_share_ * 100; }

private:
    struct Cycle {
        WorkClock::Mark start;
        Duration budget;
        std::int64_t weight;  ///< how many of the whole server's it stands for
        Work most_felt{};     ///< of one round, beside its share of the time
        std::int64_t rounds = 0;
        std::int64_t examined = 0;
        std::int64_t expired = 0;
        bool skipped_sparse = false;
    };

    [[nodiscard]] bool worth_repeating(const ExpiryRounds::Round& round) const;

    [[nodiscard]] bool keeps_up_with_churn(Instant now) const;
    Duration& run_cycle(Duration real_budget, std::int64_t weight, bool is_slow);
    /// How long a cycle of the whole server goes on, as it seldom checks the time.
    [[nodiscard]] Duration with_overrun(Duration budget) const;
    /// After a cycle that stands for fewer than N.
    void settle_up(const Cycle& cycle, Duration real_budget);
    void visit_databases(Cycle& cycle, int quota);
    void work_on(Database& database, Cycle& cycle);

    ServerState& state_;
    ExpiryRounds rounds_;
    FieldCycle fields_;
    bool fields_go_first_ = true;
    int next_database_ = 0;
    bool out_of_time_ = false;
    Instant next_fast_cycle_{};
    double stale_share_ = 0;

    // A round of a sample stands for N, so it is too much for a cycle that stands for fewer.
    Duration overdraft_{};         ///< which the next cycles pay off
    Duration between_checks_{1};   ///< of the time, in a cycle of the whole server
    std::int64_t rounds_due_ = 0;  ///< of fast cycles that were too light for one
};

}  // namespace ttlsim
