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

/// Makes null the figures that a result's sample is too coarse for.
class Resolution {
public:
    explicit Resolution(Result& result)
        : result_(result),
          shortest_wait_s_(ticks_in_a_wait * result.one_in /
                           std::ranges::min(settings_in_turn(result.scenario), {}, &Settings::hz).hz) {}

    void check(const std::string& prefix, Summary& summary, Summary& errors) {
        constexpr double steady_peak = 0.1;
        check_waits(prefix, summary_fields(), summary, errors);
        if (summary.peak_miss_rate > 0 && errors.peak_miss_rate > steady_peak * *summary.peak_miss_rate) {
            drop(prefix + "peak_miss_rate", summary.peak_miss_rate, errors.peak_miss_rate,
                 fmt::format("this sample counts misses over {}, which is too coarse for their peak",
                             humanize(result_.one_in, Unit::seconds)));
        }
    }

    void check(GroupResult& group, GroupResult& errors, bool has_few_keys) {
        const std::string prefix = fmt::format("keys.{}.", group.name);
        for (const auto& field : group_fields()) {
            if (!has_few_keys || (group.*field.member).value_or(0) + (errors.*field.member).value_or(0) == 0) continue;
            drop(prefix + std::string(field.name), group.*field.member, errors.*field.member,
                 "this sample holds too few of the group's keys");
        }
        check_waits(prefix, group_fields(), group, errors);
    }

private:
    /// A wait may be off by a tick, which is then 3% of it.
    static constexpr double ticks_in_a_wait = 32;

    template <typename Owner>
    void check_waits(const std::string& prefix, std::span<const Field<Owner>> fields, Owner& figures, Owner& errors) {
        for (const auto& field : fields) {
            Figure& figure = figures.*field.member;
            if (field.scaling != Scaling::wait || !figure || *figure >= shortest_wait_s_) continue;
            drop(prefix + std::string(field.name), figure, errors.*field.member,
                 fmt::format("it is shorter than the {} that this sample can tell",
                             humanize(shortest_wait_s_, Unit::seconds)));
        }
    }

    void drop(const std::string& name, Figure& figure, Figure& error, const std::string& reason) {
        figure = error = std::nullopt;
        result_.unresolved.emplace(name, reason);
    }

    Result& result_;
    double shortest_wait_s_;
};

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
    Resolution resolution(result);
    resolution.check("", result.summary, result.errors.summary);
    for (NodeResult& node : result.nodes)
        resolution.check(fmt::format("nodes.{}.", node.name), node.summary, node.errors);
    for (std::size_t group = 0; group < result.keys.size(); ++group) {
        const bool has_few =
            group < result.scenario.keys.size() && has_few_keys(result.scenario.keys[group], result.one_in);
        resolution.check(result.keys[group], result.errors.keys[group], has_few);
    }
}

}  // namespace ttlsim
