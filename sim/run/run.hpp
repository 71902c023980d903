#pragma once

#include <memory>
#include <vector>

#include "run/result.hpp"
#include "run/sample/size.hpp"
#include "run/side_by_side.hpp"

namespace ttlsim {

class Simulation;

/// A valid scenario under way at its chosen_one_in(): a Simulation for each node, and more for the checks of a sample.
/// Runs share nothing, so many can go side by side. The workers serve the nodes and the checks; they change no result.
class Run {
public:
    explicit Run(Scenario scenario);
    ~Run();

    [[nodiscard]] std::uint32_t one_in() const { return one_in_; }

    /// The result at `until`, or at the end if that is sooner, with its expectations judged. Unless it `goes_on`, each
    /// node's memory is free as soon as that node is done.
    Result advance_to(Instant until, const Workers& workers = {}, bool goes_on = true);

    /// Gives the scenario a longer duration than it has.
    void lengthen(Duration duration);

private:
    Scenario scenario_;
    std::uint32_t one_in_;
    std::vector<std::unique_ptr<Simulation>> simulations_;  ///< of each node, followed by its checks; made on first use
};

inline Result simulate(const Scenario& scenario, const Workers& workers = {}) {
    return Run(scenario).advance_to(never, workers, false);
}

/// About how much of the simulator's own memory the run needs.
Bytes estimate_memory(const Scenario& scenario);

}  // namespace ttlsim
