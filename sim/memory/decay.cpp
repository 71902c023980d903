#include "memory/decay.hpp"

#include <algorithm>

namespace ttlsim {

Bytes Decay::follow(Bytes active, Instant now) {
    constexpr Duration decay_time = std::chrono::seconds{10};
    constexpr Duration epoch = Millis{500};
    const Bytes unused = std::max<Bytes>(0, resident_ - active);
    // Pages that are freed and used again, over and over, are counted only once.
    if (unused > allowed_) {
        if (freed_.empty() || now - freed_.back().at > epoch / 2) freed_.push_back({now + epoch / 2, 0});
        freed_.back().bytes += unused - allowed_;
    }
    while (!freed_.empty() && now - freed_.front().at >= decay_time + purge_delay_) freed_.pop_front();

    allowed_ = 0;
    for (const auto& [at, bytes] : freed_) {
        const double age = std::max(0.0, to_seconds(now - at - purge_delay_)) * (1 / to_seconds(decay_time));
        const double purged = age * age * age * (age * (6 * age - 15) + 10);
        allowed_ += bytes - static_cast<Bytes>(static_cast<double>(bytes) * purged);
    }
    resident_ = active + std::min(unused, allowed_);
    return resident_ - active;
}

}  // namespace ttlsim
