#pragma once

#include <memory>
#include <vector>

#include "run/result.hpp"
#include "run/sample/size.hpp"
#include "run/side_by_side.hpp"

namespace ttlsim {

class Simulation;

/// A valid scenario under way, with no shortcut: a Simulation for each node, and more for the checks of a sample.
/// Runs share nothing, so many can go side by side. The workers serve the nodes and the checks; they change no result.
class Run {
public:
    Run(Scenario scenario, std::uint32_t one_in);
    ~Run();

    [[nodiscard]] std::uint32_t one_in() const { return one_in_; }

    /// The result at `until`, or at the end if that is sooner, with its expectations judged.
    Result advance_to(Instant until, const Workers& workers = {});

    /// Gives the scenario a longer duration than it has.
    void lengthen(Duration duration);

private:
    Scenario scenario_;
    std::uint32_t one_in_;
    std::vector<std::unique_ptr<Simulation>> simulations_;  ///< of each node, followed by its checks; made on first use
};

/// The result at the end, by its course_of(). Each node's memory is free as soon as that node is done.
Result simulate(const Scenario& scenario, const Workers& workers = {});

}  // namespace ttlsim
