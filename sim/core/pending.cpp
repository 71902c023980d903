#include "core/pending.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace ttlsim {

void Trend::note(Instant now, Bytes level) {
    Range& latest = stretches_.front();
    if (stretch_ends_ == run_start) stretches_.fill({level, level, now});
    if (now >= stretch_ends_) {
        std::shift_right(stretches_.begin(), stretches_.end(), 1);
        latest = {level, level};
        stretch_ends_ = run_start + from_seconds(to_seconds(now) * std::exp2(1.0 / stretches_a_doubling));
    }
    latest = {std::min(latest.low, level), std::max(latest.high, level), now};
}

/// It sets the last two stretches, about a tenth of the run, against all that ended a fifth of the run ago. Chance and
/// cycles seldom lift the whole late range above the earlier one. What rises in waves shows in a new high.
bool Trend::is_rising(Bytes whole) const {
    // Judgements: less than these is the tail of a curve that has levelled off, or a lucky peak.
    constexpr double notable_rise = 0.0002;
    constexpr double notable_new_high = 0.01;
    const auto share = [&](Bytes level) {
        return static_cast<double>(level - early_high()) / static_cast<double>(whole);
    };
    return share(late_low()) > notable_rise ||
           share(std::max(stretches_[0].high, stretches_[1].high)) > notable_new_high;
}

bool Trend::has_outgrown_itself() const {
    return late_low() > early_high();
}

bool Trend::keeps_growing() const {
    // Between what a logarithm does, 1, and a square root, 1.41.
    constexpr double undiminished = 1.3;
    const auto lately = static_cast<double>(stretches_[0].high - high_before(stretches_a_doubling / 2));
    return late_low() > high_before(stretches_a_doubling) && lately > gain(0) / 4 && gain(0) > undiminished * gain(1);
}

bool Trend::grows_evenly() const {
    const auto doubles = [](double later, double earlier) { return std::abs(later - 2 * earlier) < earlier / 2; };
    return keeps_growing() && doubles(gain(0), gain(1)) && doubles(gain(1), gain(2));
}

double Trend::bytes_a_second() const {
    const Duration span = stretches_[0].until - stretches_[stretches_a_doubling].until;
    return span > Duration{} ? gain(0) / to_seconds(span) : 0;
}

Bytes Trend::high_before(std::size_t stretches) const {
    return std::ranges::max(std::span(stretches_).subspan(stretches), {}, &Range::high).high;
}

double Trend::gain(std::size_t doublings_ago) const {
    const std::size_t later = doublings_ago * stretches_a_doubling;
    return static_cast<double>(stretches_[later].high - stretches_[later + stretches_a_doubling].high);
}

}  // namespace ttlsim
