#pragma once

#include <algorithm>
#include <utility>

#include "core/time.hpp"

namespace ttlsim {

/// The time of a thread that works and sleeps. It keeps the picoseconds that an Instant has no room for.
///
/// In a sample, a piece of work is done once for the many that it stands for, and takes as long as they all do. A
/// client of the whole server would wait for only one of them, which is what it *feels*.
class WorkClock {
public:
    /// `work` is of as many as the weight says.
    void spend(Work work) { beyond_ += work; }
    /// For work whose parts have weights of their own.
    void spend(Work work, Work felt) {
        beyond_ += work;
        if (work != felt || weight_ != 1) feel(felt - work / weight_);
    }
    void spend(Work each, std::int64_t times) {
        if (times != weight_) [[unlikely]] {
            return spend(each * times, each);
        }
        beyond_ += each * times;
    }
    /// For work that holds a client up for longer than it holds up the sample.
    void feel(Work more) { felt_beside_ += more; }

    /// An instant of the present stretch.
    struct Mark {
        Instant at;
        Work felt_beside;
    };
    [[nodiscard]] Mark mark() const { return {now(), felt_beside_}; }
    [[nodiscard]] Work felt_beside_since(const Mark& mark) const { return felt_beside_ - mark.felt_beside; }
    /// For work since the mark that the whole server does in pauses of that length.
    void feel_at_least(Duration pause, const Mark& since) {
        feel(std::max(Work{}, Work{pause - (now() - since.at) / weight_} - felt_beside_since(since)));
    }

    [[nodiscard]] std::int64_t weight() const { return weight_; }
    /// Between two stretches of work.
    void weigh(std::int64_t weight) { weight_ = weight; }
    /// What is felt of the stretch that ends now, and took `elapsed`.
    Duration end_stretch(Duration elapsed) {
        if (weight_ == 1 && felt_beside_ == Work{}) return elapsed;
        return elapsed / weight_ + std::chrono::duration_cast<Duration>(std::exchange(felt_beside_, {}));
    }

    /// Does nothing if `instant` has passed.
    void sleep_until(Instant instant) {
        if (instant <= now()) return;
        if (instant - whole_ >= Millis{1}) whole_ = millisecond_of(instant);
        beyond_ = instant - whole_;
    }

    [[nodiscard]] Instant now() const { return whole_ + std::chrono::duration_cast<Duration>(beyond_); }

    /// millisecond_of(now()), without a division unless the millisecond has changed.
    Deadline millisecond() {
        if (beyond_ >= Millis{1}) [[unlikely]] {
            const auto passed = std::chrono::duration_cast<Millis>(beyond_);
            whole_ += passed;
            beyond_ -= passed;
        }
        return whole_;
    }

private:
    Deadline whole_{};
    Work beyond_{};
    std::int64_t weight_ = 1;
    Work felt_beside_{};
};

}  // namespace ttlsim
