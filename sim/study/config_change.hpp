#pragma once

#include <string>
#include <vector>

#include "study/remedy.hpp"

// Remedies that change a setting of the server, in the terms of whoever hosts it.
namespace ttlsim {

/// Sets `name` from the start, and wherever a change would undo that.
std::vector<Assignment> throughout(const Document& document, const std::string& name, const std::string& value);

Remedy config_change(const Patient& patient, const std::string& name, const std::string& value);

/// Prescribes a treatment that changes `setting`, or lists it as left out if the hosting does not allow that.
void offer(const Patient& patient, std::string_view setting, Treatment sizes, Prescription& prescription);

struct MemoryLimit {
    std::string path;
    double bytes;
};

/// Each maxmemory that is in force at some time.
std::vector<MemoryLimit> memory_limits(const Document& document, const Scenario& scenario);

}  // namespace ttlsim
