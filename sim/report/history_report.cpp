#include "report/history_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "report/result_json.hpp"
#include "report/wording.hpp"

namespace ttlsim {
namespace {

std::string signed_error(Figure error, Unit unit) {
    return error ? fmt::format("{:+.1f}{}", 100 * *error, unit == Unit::share ? " points" : "%") : "-";
}

}  // namespace

Table history_table(const History& history) {
    Table table{
        {"mean over " + humanize(history.compared_s, Unit::seconds), "observed", "model", "error", "worst error"}};
    for (const HistoryRow& row : history.rows) {
        table.push_back({std::string(row.name), humanize(row.observed, row.unit), humanize(row.model, row.unit),
                         signed_error(row.error(), row.unit),
                         row.worst_at_s ? fmt::format("{} at {}", signed_error(row.worst_error, row.unit),
                                                      humanize(*row.worst_at_s, Unit::seconds))
                                        : ""});
    }
    return table;
}

std::string history_text(const History& history, const Style& style) {
    return table_text(history_table(history)) + paragraphs_text(history.notes, style);
}

Json history_json(const History& history) {
    Json figures = Json::object();
    for (const HistoryRow& row : history.rows) {
        figures[std::string(row.name)] = {{"observed", json_number(row.observed)},
                                          {"model", json_number(row.model)},
                                          {"error", json_number(row.error())},
                                          {"worst_error", json_number(row.worst_error)},
                                          {"worst_at_s", json_number(row.worst_at_s)}};
    }
    return {{"compared_s", json_number(history.compared_s)},
            {"figures", std::move(figures)},
            {"notes", history.notes},
            {"series", series_json(history.observed.series)}};
}

}  // namespace ttlsim
