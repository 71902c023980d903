#include "server/expiry/sweep_forecast.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include <boost/range/adaptor/reversed.hpp>

namespace ttlsim {

void SweepForecast::note_tick(bool quiet) {
    const std::int64_t before = std::exchange(examined_, rounds_->examined(*database_));
    if (!quiet) return;
    ++quiet_ticks_;
    quiet_keys_ += examined_ - before;
}

double SweepForecast::ticks_a_lap() const {
    const auto keys = static_cast<double>(database_->size(KeySet::ttl_keys));
    return std::max(1.0, keys * static_cast<double>(quiet_ticks_) / static_cast<double>(quiet_keys_));
}

std::int64_t SweepForecast::quiet_ticks_ahead(Instant first, Duration period, std::int64_t dead_keys) {
    const std::int64_t keys = database_->size(KeySet::ttl_keys);
    if (keys == 0 || quiet_keys_ == 0) return std::numeric_limits<std::int64_t>::max();
    // Listing must not cost far more than the ticks so far, nor looking through the dead keys more than the wait for
    // one.
    const double lap = ticks_a_lap();
    if (!rounds_->has_cursor() || 4 * quiet_keys_ < keys || static_cast<double>(dead_keys) > 4 * std::sqrt(lap))
        return 0;

    const Deadline now = millisecond_of(first);
    if (dying_.empty() || (dying_.front().deadline < now && std::ssize(dying_) < keys)) list_the_next_to_die();
    if (std::exchange(size_checked_, keys) != keys) {
        const auto dead = std::find_if(dying_.rbegin(), dying_.rend(), [&](const DyingKey& key) {
                              return key.deadline > now;
                          }).base();
        dying_.erase(
            std::remove_if(dead, dying_.end(), [&](const DyingKey& key) { return !database_->find(key.position); }),
            dying_.end());
        if (dying_.empty()) return 0;
    }

    const double ticks_a_second = 1 / to_seconds(period);
    const auto ticks_until = [&](Deadline deadline) { return to_seconds(Instant{deadline} - first) * ticks_a_second; };
    const double cursor = rounds_->cursor_place(*database_);
    double soonest =
        std::ssize(dying_) < keys ? ticks_until(dying_.front().deadline) : std::numeric_limits<double>::infinity();
    for (const DyingKey& key : boost::adaptors::reverse(dying_)) {
        // A tick meets the keys up to a tick's way ahead of the cursor.
        const double dies = ticks_until(key.deadline);
        if (dies >= soonest) break;
        double met = (key.place - cursor + (key.place < cursor ? 1 : 0)) * lap;
        if (met < dies) met += std::ceil((dies - met) / lap) * lap;
        soonest = std::min(soonest, met);
    }
    return static_cast<std::int64_t>(std::max(soonest, 0.0));
}

void SweepForecast::pass(std::int64_t ticks) {
    if (dying_.empty()) return;
    const double place = rounds_->cursor_place(*database_) + static_cast<double>(ticks) / ticks_a_lap();
    rounds_->move_cursor(*database_, place - std::floor(place));
}

/// An eighth of the keys, so that the walks come to eight visits for each key that dies.
void SweepForecast::list_the_next_to_die() {
    dying_.clear();
    KeyWalk all{KeySet::ttl_keys};
    database_->walk(all, {}, [&](const Record& record) {
        dying_.push_back({record.deadline(), record.position()});
        return KeyFate::keep;
    });
    const auto later = [](const DyingKey& one, const DyingKey& other) {
        return std::tie(one.deadline, one.position) > std::tie(other.deadline, other.position);
    };
    const auto kept = dying_.end() - std::min(std::ssize(dying_), std::ssize(dying_) / 8 + 64);
    std::nth_element(dying_.begin(), kept, dying_.end(), later);
    dying_.erase(dying_.begin(), kept);
    std::ranges::sort(dying_, later);
    for (DyingKey& key : dying_) key.place = rounds_->place_of(*database_, key.position);
}

}  // namespace ttlsim
