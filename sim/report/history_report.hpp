#pragma once

#include <string>

#include "report/style.hpp"
#include "report/table.hpp"
#include "run/history.hpp"
#include "scenario/json.hpp"

namespace ttlsim {

Table history_table(const History& history);
std::string history_text(const History& history, const Style& style);
/// The member "observed" of a result.
Json history_json(const History& history);

}  // namespace ttlsim
