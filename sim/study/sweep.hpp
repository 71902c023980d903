#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "study/cell.hpp"

namespace ttlsim {

/// Cells times seeds, over all shards.
inline constexpr std::size_t max_sweep_runs = 100'000;

struct SweepAxis {
    std::string path;
    std::vector<std::string> values;

    bool operator==(const SweepAxis&) const = default;
};

/// Takes PATH=VALUES. Values are split at commas outside JSON brackets and quotes; each may be a range, LOW..HIGH:STEP
/// or LOW..HIGH:xFACTOR. Throws InputError.
SweepAxis parse_axis(std::string_view text, const Document& base);

/// Every `count`th run of a sweep, from run `number`, which counts from 1.
struct SweepShare {
    std::size_t number = 1;
    std::size_t count = 1;

    [[nodiscard]] bool holds(std::size_t run_index) const { return run_index % count == number - 1; }
};

/// Takes K/N. Throws InputError.
SweepShare parse_shard(std::string_view text);

/// The cells of a sweep, in order: the last axis changes fastest.
struct Grid {
    std::vector<SweepAxis> axes;
    std::size_t seeds = 1;

    /// Throws InputError past max_sweep_runs.
    [[nodiscard]] std::size_t cell_count() const;
    [[nodiscard]] std::vector<Assignment> settings_of(std::size_t cell) const;

    bool operator==(const Grid&) const = default;
};

struct Sweep {
    Grid grid;
    SweepShare shard;
    std::vector<Cell> cells;  ///< those with a run in the shard
};

/// Reads the scenario of every cell, so that a bad value shows before any run. Throws InputError.
Sweep plan_sweep(const Document& base, Grid grid, SweepShare shard = {});

}  // namespace ttlsim
