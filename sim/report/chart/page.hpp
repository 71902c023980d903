#pragma once

#include <string>
#include <utility>
#include <vector>

#include "report/chart/chart.hpp"
#include "report/table.hpp"

namespace ttlsim::chart {

/// What a report's commands call the report itself. Its script puts in the real name.
inline constexpr std::string_view own_file = "report.html";

/// How to make a report again from its own file.
struct Recipe {
    std::string commands;                ///< for a shell
    std::vector<std::string> scenarios;  ///< as JSON
    std::string title;                   ///< that a run from the file takes
};

struct Term {
    std::string name, meaning;
};

/// One thing to do, set apart from the rest.
struct Card {
    std::string title, verdict;
    std::vector<Term> facts;
    std::vector<Term> commands;  ///< each with its purpose, to copy
    bool featured = false;       ///< it stands open at the top; the others are folded, further down
};

struct TitledTable {
    std::string title;
    Table rows;
    std::size_t label_columns = 1;
};

/// All that a report says, in plain text. An SVG file shows the title, the setup, the lead and the charts.
struct Page {
    std::string title;
    std::string setup;
    std::string description;
    std::string lead;  ///< the main point in a sentence, if there is one; it is also among the findings
    std::vector<std::string> findings;
    std::vector<Card> cards;
    Chart outcomes;  ///< figures against what a study varied
    Chart timeline;
    std::vector<TitledTable> tables;
    std::vector<Term> terms;  ///< beside those that every report explains
    std::string caveats;
    Recipe recipe;
};

std::string svg_file(const Page& page);
std::string html_file(const Page& page);

}  // namespace ttlsim::chart
