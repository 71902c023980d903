#include "run/sample/blind_spots.hpp"

#include <algorithm>
#include <cmath>

#include "scenario/changes.hpp"

namespace ttlsim {

BlindSpots::BlindSpots(Result& result, const Plan& plan)
    : result_(result),
      summary_(result.summary),
      errors_(result.errors.summary),
      plan_(plan),
      settings_(settings_in_turn(result.scenario)),
      one_in_(result.one_in),
      tick_s_(one_in_ / std::ranges::min(settings_, {}, &Settings::hz).hz),
      is_still_dying_(some_are_still_dying()) {}

bool BlindSpots::is_churning(std::size_t group) const {
    // Where the sample should have seen so many more deaths, they have stopped: the keys are renewed, or not written.
    constexpr double telling_deaths = 100;
    if (group >= result_.scenario.keys.size()) return false;
    const GroupDemand& demand = plan_.demand().groups[group];
    const GroupSpec& spec = result_.scenario.keys[group];
    if (demand.deaths_a_second == 0 || result_.series.expires.back() == 0) return false;
    const bool starts_old = spec.keys_at_start() != 0 && spec.age == GroupSpec::Age::steady;
    const double first_death_s = starts_old ? 0 : demand.keys / demand.deaths_a_second;
    const double quiet_s = *summary_.duration_s - std::max(first_death_s, summary_.last_deadline_s.value_or(0));
    const bool is_over =
        summary_.last_deadline_s && summary_.evicted_live == 0 &&
        quiet_s * demand.deaths_a_second > telling_deaths * static_cast<double>(plan_.weight_of(group));
    return first_death_s < *summary_.duration_s && !is_over;
}

bool BlindSpots::some_are_still_dying() const {
    constexpr double late = 0.9;
    for (std::size_t group = 0; group < result_.scenario.keys.size(); ++group) {
        if (is_churning(group)) return true;
    }
    return summary_.last_deadline_s > late * *summary_.duration_s && !result_.deadline_windows.empty() &&
           result_.deadline_windows.back().to_s > result_.deadline_windows.back().from_s;
}

double BlindSpots::weight_of(const ClientSpec& client) const {
    return client.group && !client.only_watches() ? static_cast<double>(plan_.weight_of(*client.group)) : one_in_;
}

}  // namespace ttlsim
