#pragma once

#include "core/random.hpp"
#include "keyspace/store/record.hpp"
#include "server/config/settings.hpp"

// The clocks of LRU and LFU eviction. LRU has a resolution of one second. LFU has a counter that rises ever more
// slowly with accesses, and falls with the minutes since the last.
namespace ttlsim {

inline std::uint32_t idle_seconds(Stamp stamp, std::uint32_t now_second) {
    return (now_second - stamp.second) & Stamp::second_mask;
}

inline std::uint32_t decayed_frequency(Stamp stamp, std::uint32_t now_second, const Settings& settings) {
    // Minute boundaries that were crossed, as the server's minute clock counts them.
    const std::uint32_t minutes = (idle_seconds(stamp, now_second) + 59 - now_second % 60) / 60;
    if (minutes == 0 || settings.lfu_decay_time == 0) return stamp.frequency;
    return stamp.frequency -
           std::min<std::uint32_t>(stamp.frequency, minutes / static_cast<std::uint32_t>(settings.lfu_decay_time));
}

inline void note_access(Stamp& stamp, std::uint32_t now_second, const Settings& settings, Random& random) {
    constexpr std::uint32_t most = 255;
    std::uint32_t frequency = Stamp::first_frequency;
    if (settings.policy.ranking == Ranking::lfu) {
        frequency = decayed_frequency(stamp, now_second, settings);
        const double earned = std::max(frequency, Stamp::first_frequency) - Stamp::first_frequency;
        const bool rises = random.fraction() * (earned * settings.lfu_log_factor + 1) < 1;
        frequency = std::min(most, frequency + static_cast<std::uint32_t>(rises));
    }
    stamp = {now_second & Stamp::second_mask, frequency & most};
}

}  // namespace ttlsim
