#pragma once

#include "scenario/scenario.hpp"

namespace ttlsim {

inline Settings after(const Change& change, Settings settings) {
    for (const auto& [setting, value] : change.server) setting->set(settings, value);
    return settings;
}

/// The server's settings at the start, and after each change.
inline std::vector<Settings> settings_in_turn(const Scenario& scenario) {
    std::vector<Settings> all{scenario.server};
    for (const Change& change : scenario.changes) all.push_back(after(change, all.back()));
    return all;
}

}  // namespace ttlsim
