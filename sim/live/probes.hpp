#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "live/recorder.hpp"
#include "live/server_process.hpp"

namespace ttlsim {

/// A short scenario whose time goes mostly to one cost, once those of the probes before it are known.
struct Probe {
    /// What is read off a run, in seconds.
    enum class Gauge : std::uint8_t { cpu_per_command, time_per_command, expiry_cpu_per_key, rehash_time };

    std::string name;
    /// The first is the one measured. The others cannot be told from it, and keep their ratio to it.
    /// A probe with none measures Machine::growth at its number of keys.
    std::vector<double Costs::*> costs;
    Gauge gauge = Gauge::cpu_per_command;
    Scenario scenario;

    [[nodiscard]] std::uint64_t keys() const;

    /// Whether a run can end early, since the rest would not change its reading.
    [[nodiscard]] bool has_enough(const Series& series) const;
    /// Empty if the run did not get that far.
    [[nodiscard]] Figure read(const Recording& recording) const;
    /// The same reading, as the model gives it on `machine`.
    [[nodiscard]] Figure predict(Machine machine) const;
};

/// Costs are stated for a server with this many keys, where growth is 1.
inline constexpr std::uint64_t base_keys = 200'000;

/// In the order in which to fit them.
std::vector<Probe> probes_for(const ServerBinary& binary);

/// A mass expiry of `keys` keys, under light traffic.
Probe expiry_probe(const Settings& settings, std::uint64_t keys);

}  // namespace ttlsim
