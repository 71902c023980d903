#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "scenario/metrics/readings.hpp"
#include "scenario/node.hpp"

namespace ttlsim {
namespace {

/// As Prometheus shows it: name{label="value",...}.
std::string series_name(const Node& metric) {
    const std::optional<Node> name = metric.find("__name__");
    if (!name) metric.fail("has no __name__; ask for the metrics themselves, without rate() or sum()");
    std::string labels;
    for (const Node& label : metric.members()) {
        if (label.name() == "__name__") continue;
        labels += fmt::format("{}{}=\"{}\"", labels.empty() ? "" : ",", label.name(), label.text());
    }
    return labels.empty() ? name->text() : fmt::format("{}{{{}}}", name->text(), labels);
}

}  // namespace

std::vector<Readings> read_prometheus(std::string_view text, const std::string& file) {
    const Json json = parse_json(text, file);
    const Node answer(json, file);
    if (const auto error = answer.find("error")) error->fail("Prometheus refused the query: " + error->text());
    if (!answer.find("data")) answer.fail("is JSON, but no answer to a Prometheus range query");
    const Node data = answer.at("data");
    if (data.at("resultType").text() != "matrix") {
        data.at("resultType").fail("holds one instant; ask /api/v1/query_range for a stretch of time");
    }

    std::vector<Readings> all;
    for (const Node& series : data.at("result").items()) {
        Readings& readings = all.emplace_back(Readings{series_name(series.at("metric"))});
        for (const Node& point : series.at("values").items()) {
            const std::vector<Node> pair = point.items();
            const std::optional<double> value = pair.size() == 2 ? to_number<double>(pair[1].text()) : std::nullopt;
            if (!value) point.fail("must be [time, \"number\"]");
            if (std::isfinite(*value)) readings.points.emplace_back(pair[0].plain_number(), *value);
        }
    }
    if (all.empty()) data.at("result").fail("is empty: no series matched the query between its start and its end");
    return all;
}

}  // namespace ttlsim
