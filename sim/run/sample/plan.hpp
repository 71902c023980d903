#pragma once

#include <vector>

#include "run/sample/demand.hpp"

namespace ttlsim {

/// What the parts of one server's sample stand for. A group's *weight* is usually N. A small group would be lost at
/// that, so it is lighter, as far as that is cheap.
class Plan {
public:
    /// The server is one of so many `nodes`.
    Plan(Demand demand, std::uint32_t one_in, std::size_t nodes);

    /// With the weights so many times as large. A group that is whole stays so.
    [[nodiscard]] Plan coarser(std::uint32_t times) const;

    [[nodiscard]] std::uint32_t one_in() const { return one_in_; }
    [[nodiscard]] const Demand& demand() const { return demand_; }
    /// How many commands on the group a command of the sample stands for.
    [[nodiscard]] std::int64_t weight_of(std::size_t group) const { return weights_[group]; }

    /// The simulator's time, on a machine of today, and its memory.
    [[nodiscard]] double run_s() const;
    [[nodiscard]] Bytes own_bytes() const;

private:
    Demand demand_;
    std::uint32_t one_in_;
    std::vector<std::int64_t> weights_;
};

}  // namespace ttlsim
