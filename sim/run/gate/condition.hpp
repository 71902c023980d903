#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "run/measure.hpp"

namespace ttlsim {

/// FIGURE OP VALUE, such as "peak_dead_bytes < 200mb".
class Condition {
public:
    /// Throws InputError, which quotes the text. With a scenario, also if that lacks the group or client that it names.
    explicit Condition(std::string_view text, const Scenario* scenario = nullptr);

    /// A figure that the run did not reach meets no condition, unless that means never. Nor does a server that
    /// is killed, or would be by a child at the worst moment, or cannot take its traffic.
    [[nodiscard]] Expectation judge(const Result& result) const;

    [[nodiscard]] bool holds_for(double value) const { return holds_(value, bound_); }

    /// A value of the figure in the unit of the bound, with as many digits as tell the two apart: "198mb".
    [[nodiscard]] std::string spell(Figure figure) const;

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const Measure& measure() const { return measure_; }
    [[nodiscard]] double bound() const { return bound_; }  ///< in the figure's unit

private:
    [[nodiscard]] std::string doom_of(const Result& result) const;

    std::string text_;
    Measure measure_;
    std::function<bool(double, double)> holds_;
    double bound_ = 0;
};

/// Throws InputError if one of the scenario's conditions cannot be judged. For use before a run.
void check_expectations(const Scenario& scenario);

[[nodiscard]] bool meets_expectations(const Result& result);

}  // namespace ttlsim
