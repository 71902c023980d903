#pragma once

#include <vector>

#include "run/result.hpp"
#include "run/sample/plan.hpp"

namespace ttlsim {

/// Widens a sample's errors by what it cannot see and its checks cannot either, so that they would agree with it.
/// The shares were fitted to generated scenarios; docs/accuracy.md has the seeds, and the results on others.
class BlindSpots {
public:
    BlindSpots(Result& result, const Plan& plan);

    void allow_for_all() {
        in_memory();
        in_timing();
        in_counts();
    }

private:
    /// With none in the sample, the whole has fewer than this many times the weight of one, 95 times in 100.
    static constexpr double unseen_events = 3;

    void in_memory();
    void doubling();
    void chance_of_the_whole();
    void waste();
    void copied_pages();
    void time_of_the_peak();
    [[nodiscard]] double doubtful_table(Series::Column Series::*keys) const;

    void in_timing();
    void extremes();
    void long_cycles();
    void filling();
    void removals();
    void lumps_of_dead_keys();
    void waits_of_dead_keys();
    void latencies();
    [[nodiscard]] double eviction_backlog_s() const;

    /// What maxmemory may do in the whole run, where it is within reach.
    struct Limit {
        bool may_evict = false;
        bool may_refuse = false;
    };
    void in_counts();
    /// For a count of events that each stand for `weight`, which the whole may have even if the sample has none.
    static void allow(Figure count, Figure& error, double weight, bool is_possible);
    void blurred_heads();
    void rare_in_clients(Limit limit);
    void rare_in_groups(Limit limit);
    void rare_in_the_summary(Limit limit);
    [[nodiscard]] Limit what_the_limit_may_do() const;

    void widen(Figure Summary::*figure, double more) {
        if (Figure& error = errors_.*figure) *error += more;
    }
    void widen_by_share(Figure Summary::*figure, double share) {
        widen(figure, share * (summary_.*figure).value_or(0));
    }

    /// Whether the group's keys are dying one by one at the end.
    [[nodiscard]] bool is_churning(std::size_t group) const;
    [[nodiscard]] bool some_are_still_dying() const;
    [[nodiscard]] double weight_of(const ClientSpec& client) const;

    Result& result_;
    const Summary& summary_;
    Summary& errors_;
    const Plan& plan_;
    std::vector<Settings> settings_;  ///< in turn
    double one_in_;
    double tick_s_;  ///< of the sample, at its longest
    bool is_still_dying_;
};

}  // namespace ttlsim
