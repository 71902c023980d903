#pragma once

#include <map>

#include "import/census/census.hpp"
#include "import/census/key_plan.hpp"
#include "import/info.hpp"
#include "server/config/settings.hpp"

// From a census to groups.
namespace ttlsim {

struct PlanRules {
    const Settings& server;
    const KindMap& kinds;
    bool has_writers = true;
};

/// If the census is a survey, `totals` has the counts that it is scaled up to.
KeyPlan plan_keys(Census census, const PlanRules& rules, const std::map<DbIndex, Info::Database>& totals = {});

}  // namespace ttlsim
