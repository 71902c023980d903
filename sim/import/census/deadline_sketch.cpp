#include "import/census/deadline_sketch.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include <boost/sort/spreadsort/integer_sort.hpp>

#include "import/thresholds.hpp"

namespace ttlsim {
namespace {

constexpr std::size_t most_pending = 16384;
constexpr std::size_t most_spans = 1024;
/// A millisecond becomes a peak with one key in this many of a batch, and stays one with half that share of all.
constexpr std::int64_t peak_rarity = 1024;

std::vector<DeadlineSpan> merged(const std::vector<DeadlineSpan>& some, const std::vector<DeadlineSpan>& others) {
    std::vector<DeadlineSpan> all;
    all.reserve(some.size() + others.size());
    std::ranges::merge(some, others, std::back_inserter(all), {}, &DeadlineSpan::first, &DeadlineSpan::first);
    return all;
}

/// Joins the spans that overlap.
std::vector<DeadlineSpan> set_apart(const std::vector<DeadlineSpan>& spans) {
    std::vector<DeadlineSpan> apart;
    for (const DeadlineSpan& span : spans) {
        if (!apart.empty() && span.first <= apart.back().last) {
            apart.back().absorb(span);
        } else {
            apart.push_back(span);
        }
    }
    return apart;
}

/// How far keys could be moved, in all, if two neighbours became one span.
double cost_of_joining(const DeadlineSpan& left, const DeadlineSpan& right) {
    return static_cast<double>(left.keys + right.keys) * static_cast<double>((right.last - left.first).count());
}

double millis_covered(Deadline first, Deadline last) {
    return static_cast<double>((last - first).count() + 1);
}

/// A cliff stands out from its surroundings. The seconds of EXPIREAT, each much like the next, do not.
bool is_cliff(const DeadlineSpan& point, const std::vector<DeadlineSpan>& spans, std::int64_t all_keys) {
    // A point with one key in so many is always a cliff, or never one.
    constexpr std::int64_t sure_rarity = 20;
    constexpr std::int64_t most_rarity = 1000;
    constexpr Millis reach{2000};
    if (!point.is_shared_deadline()) return false;
    if (point.keys * sure_rarity >= all_keys) return true;
    if (point.keys < fewest_for_a_pattern || point.keys * most_rarity < all_keys) return false;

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
    constexpr double tolerable_deviations = 1.5;
    constexpr double tolerable_share_of_all = 0.0025;
    DeadlineSpan whole = spans.front();
    for (const DeadlineSpan& span : spans.subspan(1)) whole.absorb(span);
    const auto keys = static_cast<double>(whole.keys);
    const double keys_per_milli = keys / millis_covered(whole.first, whole.last);

    double worst = std::max(chance_spread(keys, tolerable_deviations),
                            std::min(tolerable_share_of_all * static_cast<double>(all_keys), notable_share * keys));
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

/// Arrivals come in order, so the spans before this one are dropped from `ahead`.
bool join(std::span<DeadlineSpan>& ahead, const DeadlineSpan& arrival) {
    while (!ahead.empty() && ahead.front().last < arrival.first) ahead = ahead.subspan(1);
    if (ahead.empty() || arrival.first < ahead.front().first || arrival.last > ahead.front().last) return false;
    ahead.front().absorb(arrival);
    return true;
}

}  // namespace

void DeadlineSpan::absorb(const DeadlineSpan& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
    keys += other.keys;
    bytes += other.bytes;
}

std::int64_t keys_in(std::span<const DeadlineSpan> spans) {
    std::int64_t keys = 0;
    for (const DeadlineSpan& span : spans) keys += span.keys;
    return keys;
}

void DeadlineSketch::add(Deadline deadline, Bytes bytes) {
    pending_.push_back({std::min(deadline, horizon), bytes});
    if (pending_.size() == most_pending) flush();
}

void DeadlineSketch::absorb(DeadlineSketch&& other) {
    flush();
    other.flush();
    peaks_ = set_apart(merged(peaks_, other.peaks_));
    // A millisecond can be a peak on one side and a span on the other.
    take(merged(std::exchange(spans_, {}), other.spans_));
}

std::vector<DeadlineSpan> DeadlineSketch::spans() && {
    flush();
    return merged(peaks_, spans_);
}

void DeadlineSketch::flush() {
    if (pending_.empty()) return;
    boost::sort::spreadsort::integer_sort(
        pending_.begin(), pending_.end(),
        [](const Key& key, unsigned shift) { return key.deadline.time_since_epoch().count() >> shift; },
        [](const Key& left, const Key& right) { return left.deadline < right.deadline; });
    std::vector<DeadlineSpan> points;
    points.reserve(pending_.size());
    for (const auto& [deadline, bytes] : pending_) {
        if (points.empty() || points.back().first != deadline) points.push_back({deadline, deadline});
        points.back().absorb({deadline, deadline, 1, static_cast<double>(bytes)});
    }
    pending_.clear();
    take(points);
}

/// Takes a batch in order of its deadlines. What fits a peak or a span joins it, and the rest make new ones.
void DeadlineSketch::take(const std::vector<DeadlineSpan>& batch) {
    const std::int64_t batch_keys = keys_in(batch);
    std::span peaks_ahead(peaks_);
    std::span spans_ahead(spans_);
    std::vector<DeadlineSpan> new_peaks;
    std::vector<DeadlineSpan> new_spans;
    for (const DeadlineSpan& arrival : batch) {
        if (join(peaks_ahead, arrival)) continue;
        const bool is_peak = arrival.is_shared_deadline() && arrival.keys * peak_rarity >= batch_keys;
        if (is_peak || !join(spans_ahead, arrival)) (is_peak ? new_peaks : new_spans).push_back(arrival);
    }

    const std::int64_t all_keys = keys_in(peaks_) + keys_in(spans_) + keys_in(new_peaks) + keys_in(new_spans);
    std::vector<DeadlineSpan> faded;
    const std::vector<DeadlineSpan> candidates = set_apart(merged(peaks_, new_peaks));
    peaks_.clear();
    for (const DeadlineSpan& candidate : candidates) {
        (candidate.keys * 2 * peak_rarity >= all_keys ? peaks_ : faded).push_back(candidate);
    }
    spans_ = set_apart(merged(merged(spans_, faded), new_spans));
    while (spans_.size() > most_spans) join_spans();
}

/// Joins the cheaper half of all pairs of neighbours, or fewer if that is enough.
void DeadlineSketch::join_spans() {
    std::vector<double> costs;
    for (std::size_t at = 1; at < spans_.size(); ++at) costs.push_back(cost_of_joining(spans_[at - 1], spans_[at]));
    const auto cut =
        costs.begin() + static_cast<std::ptrdiff_t>(std::min(costs.size() / 2, 2 * (spans_.size() - most_spans)));
    std::ranges::nth_element(costs, cut);

    std::size_t kept = 0;
    for (std::size_t at = 1; at < spans_.size(); ++at) {
        if (cost_of_joining(spans_[kept], spans_[at]) <= *cut) {
            spans_[kept].absorb(spans_[at]);
        } else {
            spans_[++kept] = spans_[at];
        }
    }
    spans_.resize(kept + 1);
}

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
