#pragma once

#include <functional>
#include <span>
#include <string>

#include "run/result.hpp"

namespace ttlsim {

/// One figure over several seeds. A figure that a run did not reach ranks above all others, as a drain that never
/// ended does, so `high` is null if any run's is, and `median` if half of them are.
struct FigureRange {
    Figure low, median, high;
};

/// One figure of a result, by name: "drain_s", "keys.rollups.still_dead", "clients.writer.refused" or
/// "nodes.1.peak_rss".
struct Measure {
    /// Throws InputError, with the nearest name, if no result has such a figure, or a scenario lacks its owner.
    explicit Measure(std::string_view spelt, const Scenario* scenario = nullptr);
    explicit Measure(Figure Summary::*member) : Measure(field_of(member).name) {}

    [[nodiscard]] FigureRange range(std::span<const Result> runs) const;
    [[nodiscard]] bool may_be_never() const { return row->nature == Nature::first; }

    std::string name;
    std::string heading;  ///< for people, and short
    std::string owner;    ///< the group, the client or the node
    const FieldRow* row;
    Unit unit;
    std::function<Figure(const Result&)> figure_of;
    std::function<Figure(const Result&)> error_of;  ///< its likely error in a sample; else none
};

}  // namespace ttlsim
