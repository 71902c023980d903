#pragma once

#include <string>

#include "report/study/subject.hpp"
#include "study/advise.hpp"

namespace ttlsim {

/// `run_command` runs the scenario as it is; with a remedy's --set options it gives that remedy's row.
std::string advice_text(const Advice& advice, const Subject& subject, const std::string& run_command,
                        const Style& style);
std::string advice_json(const Advice& advice, const Subject& subject);
/// One line for the scenario as it is, and one a remedy.
std::string advice_csv(const Advice& advice);
chart::Page advice_page(const Advice& advice, const Subject& subject, const chart::Recipe& recipe);

}  // namespace ttlsim
