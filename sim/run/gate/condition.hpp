#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "run/result.hpp"

namespace ttlsim {

/// One figure of a result, by name: "drain_s", "keys.rollups.still_dead", "clients.writer.refused" or
/// "nodes.1.peak_rss".
class FigureName {
public:
    /// Throws InputError, with the nearest name, if no result has such a figure.
    explicit FigureName(std::string_view name);
    /// Also if the scenario lacks its group or client.
    FigureName(std::string_view name, const Scenario& scenario);

    [[nodiscard]] Figure in(const Result& result) const { return find_(result); }
    /// Its likely error in a sample; else none.
    [[nodiscard]] Figure error_in(const Result& result) const { return find_error_(result); }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::string& owner() const { return owner_; }
    [[nodiscard]] const FieldRow& row() const { return *row_; }
    [[nodiscard]] Unit unit() const { return row_->unit; }
    [[nodiscard]] bool may_be_never() const { return row_->nature == Nature::first; }

private:
    std::string name_;
    std::string owner_;  ///< the group, the client or the node
    const FieldRow* row_;
    std::function<Figure(const Result&)> find_;
    std::function<Figure(const Result&)> find_error_;
};

/// FIGURE OP VALUE, such as "peak_dead_bytes < 200mb".
class Condition {
public:
    enum class Comparison : std::uint8_t { less, at_most, equal, unequal, at_least, greater };

    /// Throws InputError, which quotes the text.
    explicit Condition(std::string_view text);
    /// Also checks that the scenario has the group or client that it names.
    Condition(std::string_view text, const Scenario& scenario);

    /// A figure that the run did not reach meets no condition, unless that means never. Nor does a killed run.
    [[nodiscard]] Expectation judge(const Result& result) const;

    [[nodiscard]] bool holds_for(double value) const;

    /// A value of the figure in the unit of the bound, with as many digits as tell the two apart: "198mb".
    [[nodiscard]] std::string spell(Figure figure) const;

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const FigureName& figure() const { return figure_; }
    [[nodiscard]] Comparison comparison() const { return comparison_; }
    [[nodiscard]] double bound() const { return bound_; }  ///< in the figure's unit

private:
    std::string text_;
    FigureName figure_;
    Comparison comparison_ = Comparison::equal;
    double bound_ = 0;
};

/// Throws InputError if one of the scenario's conditions cannot be judged. For use before a run.
void check_expectations(const Scenario& scenario);

/// Fills result.expectations from result.scenario.expect.
void judge(Result& result);

[[nodiscard]] bool meets_expectations(const Result& result);

}  // namespace ttlsim
