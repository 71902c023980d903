#pragma once

#include <string>

#include "report/study/subject.hpp"
#include "study/solve.hpp"

namespace ttlsim {

std::string solution_text(const Solution& solution, const Subject& subject, const Style& style);
std::string solution_json(const Solution& solution, const Subject& subject);
/// One line a trial.
std::string solution_csv(const Solution& solution);
chart::Page solution_page(const Solution& solution, const Subject& subject, const chart::Recipe& recipe);

}  // namespace ttlsim
