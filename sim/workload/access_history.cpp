#include "workload/access_history.hpp"

#include <cmath>

#include <boost/random/exponential_distribution.hpp>

namespace ttlsim {
namespace {

constexpr double oldest_s = to_seconds(PreloadedKey::oldest);

double quantile_of(const std::vector<double>& quantiles, double share) {
    const double place = share * static_cast<double>(quantiles.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(quantiles[below], quantiles[std::min(below + 1, quantiles.size() - 1)], place - std::floor(place));
}

/// The LFU counter of a key that has had `rate` accesses a second for `life_s`, just after the last. An access raises
/// it with a chance of 1 / (log_factor * earned + 1), and it loses 1 for each whole decay time between two.
double lfu_counter(double rate, double life_s, const AccessRules& rules) {
    constexpr double first = PreloadedKey::first_frequency;
    const double factor = std::max<double>(rules.log_factor, 1e-9);
    const double accesses = rate * life_s;
    const double undecayed = first + (std::sqrt(1 + 2 * factor * accesses) - 1) / factor;
    if (rules.decay_minutes == 0 || accesses == 0) return undecayed;

    // The server counts the minute boundaries in a gap, and drops what is left over of a decay time.
    const double a_minute = 60 * rate;
    const double decay = rules.decay_minutes;
    const double loss =
        -std::expm1(-a_minute) / a_minute * std::exp(-a_minute * (decay - 1)) / -std::expm1(-a_minute * decay);
    if (loss < 1) return std::min(undecayed, first + (1 / std::max(loss, 1e-9) - 1) / factor);
    return std::max(first - accesses * (loss - 1), std::min(first, loss / (loss - 1)));
}

}  // namespace

void imply_history(PreloadedKey& key, KeyRates rates, const TtlDrawer::Start& start, const AccessRules& rules,
                   Random& random) {
    if (rules.measure == AccessRules::Measure::last_write) rates.reads = 0;
    const bool has_age = start.ttl != Millis{};
    const double written_s = has_age ? to_seconds(start.age) : oldest_s;
    // A key's age counts from its last renewal, so none has come since.
    const double since = rates.reads + rates.writes - (has_age ? rates.renewals : 0);
    const double accessed_s = since > 0 ? boost::random::exponential_distribution<double>(since)(random) : oldest_s;
    const double idle_s = std::min({written_s, accessed_s, oldest_s});
    key.set_idle(idle_s);
    if (rules.measure != AccessRules::Measure::frequency) return;

    // Renewals kept it alive before the last, for as long on average as they take to leave a gap of one TTL.
    const double ttl_s = to_seconds(start.ttl);
    const double renewed_s = rates.renewals > 0 ? std::expm1(rates.renewals * ttl_s) / rates.renewals - ttl_s : 0;
    const double life_s = std::min(written_s + renewed_s, oldest_s) - idle_s;
    key.set_frequency(lfu_counter(rates.reads + rates.writes, std::max(0.0, life_s), rules) + random.fraction());
}

void state_history(PreloadedKey& key, const GroupSpec& group, double coldness, const AccessRules& rules) {
    if (!group.idle_s.empty()) key.set_idle(quantile_of(group.idle_s, coldness));
    if (group.frequency.empty() || rules.measure != AccessRules::Measure::frequency) return;
    // A counter that a server shows has had its decay.
    key.set_idle(0);
    key.set_frequency(std::round(quantile_of(group.frequency, 1 - coldness)));
}

}  // namespace ttlsim
