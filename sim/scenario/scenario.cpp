#include "scenario/scenario.hpp"

namespace ttlsim {

Settings settings_at_end(const Scenario& scenario) {
    Settings settings = scenario.server;
    for (const Change& change : scenario.changes) {
        for (const auto& [setting, value] : change.server) setting->set(settings, value);
    }
    return settings;
}

}  // namespace ttlsim
