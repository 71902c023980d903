#include "core/pending.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace ttlsim {

void Trend::note(Instant now, Bytes level) {
    Range& latest = stretches_.front();
    if (stretch_ends_ == run_start) stretches_.fill({level, level});
    if (now >= stretch_ends_) {
        std::shift_right(stretches_.begin(), stretches_.end(), 1);
        latest = {level, level};
        stretch_ends_ = run_start + from_seconds(to_seconds(now) * std::exp2(1.0 / stretches_a_doubling));
    }
    latest = {std::min(latest.low, level), std::max(latest.high, level)};
}

/// It sets the last two stretches, about a tenth of the run, against all that ended a fifth of the run ago. Chance and
/// cycles seldom lift the whole late range above the earlier one. What rises in waves shows in a new high.
bool Trend::is_rising(Bytes whole) const {
    // Judgements: less than these is the tail of a curve that has levelled off, or a lucky peak.
    constexpr double notable_rise = 0.0002;
    constexpr double notable_new_high = 0.01;
    const auto gain = [&](Bytes level) {
        return static_cast<double>(level - early_high()) / static_cast<double>(whole);
    };
    return gain(std::min(stretches_[0].low, stretches_[1].low)) > notable_rise ||
           gain(std::max(stretches_[0].high, stretches_[1].high)) > notable_new_high;
}

bool Trend::has_outgrown_itself() const {
    return std::min(stretches_[0].low, stretches_[1].low) > early_high();
}

Bytes Trend::early_high() const {
    return std::ranges::max(std::span(stretches_).subspan(3), {}, &Range::high).high;
}

}  // namespace ttlsim
