#include "import/census/deadline_fit.hpp"

#include <algorithm>
#include <cmath>

namespace ttlsim {
namespace {

double millis_covered(Deadline first, Deadline last) {
    return static_cast<double>((last - first).count() + 1);
}

/// A cliff stands out from its surroundings. The seconds of EXPIREAT, each much like the next, do not.
bool is_cliff(const DeadlineSpan& point, const std::vector<DeadlineSpan>& spans, std::int64_t all_keys) {
    constexpr std::int64_t fewest_keys = 20;
    constexpr Millis reach{2000};
    if (!point.is_shared_deadline()) return false;
    if (point.keys * 20 >= all_keys) return true;
    if (point.keys < fewest_keys || point.keys * 1000 < all_keys) return false;

    double nearby = 0;
    for (const DeadlineSpan& span : spans) {
        const double shared =
            millis_covered(std::max(span.first, point.first - reach), std::min(span.last, point.first + reach));
        if (&span != &point && shared > 0)
            nearby += static_cast<double>(span.keys) * shared / millis_covered(span.first, span.last);
    }
    return static_cast<double>(point.keys) > nearby;
}

/// Adds one stretch for all of `spans`, or else cuts them where they stray furthest from it.
void fit_stretches(std::span<const DeadlineSpan> spans, std::int64_t all_keys, std::vector<DeadlineSpan>& fitted) {
    DeadlineSpan whole = spans.front();
    for (const DeadlineSpan& span : spans.subspan(1)) whole.absorb(span);
    const auto keys = static_cast<double>(whole.keys);
    const double keys_per_milli = keys / millis_covered(whole.first, whole.last);

    double worst = std::max(1.5 * std::sqrt(keys), std::min(0.0025 * static_cast<double>(all_keys), 0.1 * keys));
    std::size_t cut = 0;
    double passed = 0;
    for (std::size_t at = 1; at < spans.size(); ++at) {
        passed += static_cast<double>(spans[at - 1].keys);
        // Both ends of the gap between two spans.
        for (const Deadline edge : {spans[at - 1].last, spans[at].first - Millis{1}}) {
            const double error = std::abs(passed - keys_per_milli * millis_covered(whole.first, edge));
            if (error > worst) {
                worst = error;
                cut = at;
            }
        }
    }
    if (cut == 0) {
        fitted.push_back(whole);
    } else {
        fit_stretches(spans.first(cut), all_keys, fitted);
        fit_stretches(spans.subspan(cut), all_keys, fitted);
    }
}

}  // namespace

std::vector<DeadlineSpan> fit_deadlines(const std::vector<DeadlineSpan>& spans) {
    constexpr std::size_t few = 6;
    const std::int64_t all_keys = keys_in(spans);
    std::vector<DeadlineSpan> fitted;
    std::vector<DeadlineSpan> rest;
    for (const DeadlineSpan& span : spans) {
        (spans.size() <= few || is_cliff(span, spans, all_keys) ? fitted : rest).push_back(span);
    }
    if (!rest.empty()) fit_stretches(rest, all_keys, fitted);
    std::ranges::stable_sort(fitted, {}, &DeadlineSpan::first);
    return fitted;
}

}  // namespace ttlsim
