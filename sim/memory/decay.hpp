#pragma once

#include <deque>

#include "core/units.hpp"

namespace ttlsim {

/// Pages that the heap no longer uses stay resident, and serve any size class. jemalloc gives them back to the kernel
/// over ten seconds, along a smooth step.
class Decay {
public:
    explicit Decay(Duration purge_delay) : purge_delay_(purge_delay) {}

    /// The heap now uses `active` bytes of pages. Returns those that it keeps beyond them.
    Bytes follow(Bytes active, Instant now);
    /// MEMORY PURGE.
    void purge() { *this = Decay(purge_delay_); }

    /// What is left to give back is too little to show.
    [[nodiscard]] bool is_settled() const { return allowed_ <= resident_ / 1000; }

private:
    struct Freed {
        Instant at;
        Bytes bytes;
    };

    Duration purge_delay_;
    std::deque<Freed> freed_;
    Bytes resident_ = 0;
    Bytes allowed_ = 0;  ///< what freed_ let it keep, at the last look
};

}  // namespace ttlsim
