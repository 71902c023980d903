#include <utility>

#include <fmt/format.h>

#include "run/figures.hpp"
#include "run/sample/estimates.hpp"

namespace ttlsim {
namespace {

/// Calls visit(prefix, row, figure, error) for each figure. A condition names it by the prefix and its row.
template <typename Visit>
void for_each_estimate(Result& result, const Visit& visit) {
    const auto visit_all = [&](const std::string& prefix, auto fields, auto& figures, auto& errors) {
        for (const auto& field : fields) visit(prefix, field, figures.*field.member, errors.*field.member);
    };
    visit_all("", summary_fields(), result.summary, result.errors.summary);
    for (NodeResult& node : result.nodes)
        visit_all("nodes." + node.name + ".", summary_fields(), node.summary, node.errors);
    for (std::size_t at = 0; at < result.errors.keys.size(); ++at)
        visit_all("keys." + result.keys.at(at).name + ".", group_fields(), result.keys.at(at), result.errors.keys[at]);
    for (std::size_t at = 0; at < result.errors.clients.size(); ++at)
        visit_all("clients." + result.clients.at(at).name + ".", client_fields(), result.clients.at(at),
                  result.errors.clients[at]);
}

}  // namespace

void mark_unresolved(Result& result) {
    for_each_estimate(result, [&](const std::string& prefix, const FieldRow& row, const Figure& figure, Figure& error) {
        if (!figure && std::exchange(error, std::nullopt)) {
            result.unresolved.emplace(prefix + std::string(row.name), "the sample has none, but a whole run may");
        } else if (is_drowned(figure, error)) {
            result.unresolved.emplace(prefix + std::string(row.name),
                                      "it may be anything under " + humanize(*figure + *error, row.unit));
        }
    });
}

Result told_figures(const Result& result) {
    Result told{.scenario = result.scenario,
                .summary = result.summary,
                .keys = result.keys,
                .clients = result.clients,
                .nodes = result.nodes,
                .one_in = result.one_in,
                .errors = {result.errors.summary, result.errors.keys, result.errors.clients}};
    for_each_estimate(told, [](const std::string& /*prefix*/, const FieldRow& /*row*/, Figure& figure, Figure& error) {
        if (is_drowned(figure, error)) figure = error = std::nullopt;
    });
    return told;
}

}  // namespace ttlsim
