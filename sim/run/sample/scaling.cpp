#include <fmt/format.h>

#include "run/figures.hpp"
#include "run/sample/estimates.hpp"
#include "scenario/changes.hpp"
#include "scenario/share.hpp"

namespace ttlsim {
namespace {

double factor_of(Scaling scaling, std::uint32_t one_in) {
    if (scaling == Scaling::same || scaling == Scaling::wait) return 1;
    return scaling == Scaling::amount ? one_in : 1.0 / one_in;
}

}  // namespace

void scale_up(Result& result) {
    const std::uint32_t one_in = result.one_in;
    if (one_in == 1) return;
    for_each_figure(result, [&](const auto& field, const auto& of) {
        if (of(result)) *of(result) *= factor_of(field.scaling, one_in);
    });
    for (const auto& field : series_fields()) {
        for (double& value : result.series.*field.member) value *= factor_of(field.scaling, one_in);
    }
}

void drop_unresolved(Result& result) {
    constexpr double ticks_in_a_wait = 32;  // a wait may be off by a tick, which is then 3% of it
    constexpr double steady_peak = 0.1;
    const int hz = std::ranges::min(settings_in_turn(result.scenario), {}, &Settings::hz).hz;
    const double shortest_wait_s = ticks_in_a_wait * result.one_in / hz;
    const auto check = [&](const std::string& prefix, auto fields, auto& figures, auto& errors, bool has_few) {
        for (const auto& field : fields) {
            Figure& figure = figures.*field.member;
            Figure& error = errors.*field.member;
            std::string reason;
            if (has_few && figure.value_or(0) + error.value_or(0) != 0) {
                reason = "this sample holds too few of the group's keys";
            } else if (field.scaling == Scaling::wait && figure && *figure < shortest_wait_s) {
                reason = fmt::format("it is shorter than the {} that this sample can tell",
                                     humanize(shortest_wait_s, Unit::seconds));
            } else if (field.name == "peak_miss_rate" && figure > 0 && error > steady_peak * *figure) {
                reason = fmt::format("this sample counts misses over {}, which is too coarse for their peak",
                                     humanize(result.one_in, Unit::seconds));
            }
            if (reason.empty()) continue;
            figure = error = std::nullopt;
            result.unresolved.emplace(prefix + std::string(field.name), reason);
        }
    };
    check("", summary_fields(), result.summary, result.errors.summary, false);
    for (NodeResult& node : result.nodes)
        check("nodes." + node.name + ".", summary_fields(), node.summary, node.errors, false);
    for (std::size_t group = 0; group < result.keys.size(); ++group) {
        const bool has_few =
            group < result.scenario.keys.size() && has_few_keys(result.scenario.keys[group], result.one_in);
        check("keys." + result.keys[group].name + ".", group_fields(), result.keys[group], result.errors.keys[group],
              has_few);
    }
}

}  // namespace ttlsim
