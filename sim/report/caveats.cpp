#include "report/caveats.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ttlsim {

std::string caveats(const Scenario& scenario) {
    const auto machines = bundled_machines();
    const auto bundled = std::ranges::find(machines, scenario.machine.profile, &Machine::profile);
    std::string text = "Times scale with the machine profile";
    if (bundled != machines.end()) text += fmt::format(", and this one is fitted to {}", bundled->fitted_to);
    text += ".";
    const Version& version = *scenario.server.version;
    if (!version.confirmed) text += fmt::format(" No binary has confirmed the model of {}.", version.name);
    return text;
}

}  // namespace ttlsim
