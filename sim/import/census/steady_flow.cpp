#include "import/census/steady_flow.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/text.hpp"
#include "import/census/deadline_sketch.hpp"
#include "import/thresholds.hpp"
#include "scenario/limits.hpp"

namespace ttlsim {
namespace {

using Spans = std::span<const DeadlineSpan>;

double start_s(const DeadlineSpan& span) {
    return static_cast<double>(span.first.time_since_epoch().count()) / 1000;
}

double end_s(const DeadlineSpan& span) {
    return static_cast<double>(span.last.time_since_epoch().count() + 1) / 1000;
}

double keys_of(const DeadlineSpan& span) {
    return static_cast<double>(span.keys);
}

double latest_s(Spans spans) {
    return end_s(std::ranges::max(spans, {}, &DeadlineSpan::last));
}

double keys_before(Spans spans, double seconds) {
    double keys = 0;
    for (const DeadlineSpan& span : spans)
        keys += keys_of(span) * std::clamp((seconds - start_s(span)) / (end_s(span) - start_s(span)), 0.0, 1.0);
    return keys;
}

/// A writer that sends a batch on every tick of a short timer leaves a comb of points, none of which is a cliff.
bool is_tooth(const DeadlineSpan& point, Spans fitted, double seen_s) {
    constexpr double reach_s = 2.1;
    constexpr double least_teeth = 2.1;  // within reach, counting this one
    const double around = keys_before(fitted, start_s(point) + reach_s) - keys_before(fitted, start_s(point) - reach_s);
    const bool starts_now = keys_before(fitted, seen_s + reach_s) > 0;
    return starts_now && around > least_teeth * keys_of(point);
}

/// Whether the latest keys are those that were renewed a moment ago, and not a batch.
bool looks_renewed(Spans block, double flow_end_s) {
    constexpr double narrowest = 0.01;  // of the time to its end
    // Renewed keys crowd toward the end, so the early part of the block holds few of them.
    constexpr double early_part = 0.75;
    constexpr double most_early_keys = 0.4;
    const double from = start_s(block.front());
    const double to = latest_s(block);
    if (to - from < narrowest * to) return false;
    const bool adjoins_flow = from - flow_end_s < minor_share * to;
    return adjoins_flow ||
           keys_before(block, from + early_part * (to - from)) < most_early_keys * static_cast<double>(keys_in(block));
}

/// A stretch over which f is level.
struct Level {
    double from_s = 0;
    double to_s = 0;
    double keys = 0;

    [[nodiscard]] double rate() const { return keys / (to_s - from_s); }
};

/// The nearest f that never rises, which keeps the count: adjacent violators are pooled.
std::vector<Level> falling_levels(const std::vector<DeadlineSpan>& spans) {
    std::vector<double> edges;
    for (const DeadlineSpan& span : fit_deadlines(spans)) edges.push_back(end_s(span));
    std::ranges::sort(edges);
    // A dump's first second is uncertain, and deadlines in whole seconds would pass for a tiny TTL.
    constexpr double uncertain_s = 2.5;
    const double shortest_s = std::min(uncertain_s, edges.back() / 4);
    std::erase_if(edges, [&](double edge) { return edge < shortest_s; });
    std::vector<Level> levels;
    // Keys that are due this very millisecond belong to the time before.
    double passed = edges.back() > 1 ? keys_before(spans, 0.001) : 0;
    for (const double edge : edges) {
        const double keys = keys_before(spans, edge);
        Level level{levels.empty() ? 0 : levels.back().to_s, edge, keys - std::exchange(passed, keys)};
        if (level.to_s <= level.from_s) continue;
        // A fall that chance would explain is pooled too.
        constexpr double fewest_keys = 16;  // which keeps that fall under the whole rate
        const auto least_rate = [&](const Level& before) {
            const double fewer = std::max(std::min(before.keys, level.keys), fewest_keys);
            return before.rate() * (1 - chance_deviations / std::sqrt(fewer));
        };
        while (!levels.empty() && least_rate(levels.back()) < level.rate()) {
            level = {levels.back().from_s, level.to_s, levels.back().keys + level.keys};
            levels.pop_back();
        }
        levels.push_back(level);
    }
    return levels;
}

/// Sums over writes a second: of 1, of the TTL (which gives keys), and of its square.
struct TtlMoments {
    double writes = 0;
    double keys = 0;
    double squares = 0;
    double longest_s = 0;
};

/// Falls that lie close together are one TTL with jitter, and a slight one joins the next.
TtlRule mix_of(const std::vector<Level>& levels, double all_keys, Millis slack) {
    constexpr double distinct_ratio = 1.5;
    constexpr double slight_share_of_writes = 0.15;
    std::vector<TtlMoments> choices;
    for (std::size_t at = 0; at < levels.size(); ++at) {
        const double fall = levels[at].rate() - (at + 1 < levels.size() ? levels[at + 1].rate() : 0);
        const double ttl_s = levels[at].to_s;
        const bool joins =
            !choices.empty() && (ttl_s < distinct_ratio * choices.back().keys / choices.back().writes ||
                                 (choices.back().writes < slight_share_of_writes * levels.front().rate() &&
                                  choices.back().keys < minor_share * all_keys));
        TtlMoments& choice = joins ? choices.back() : choices.emplace_back();
        choice = {choice.writes + fall, choice.keys + fall * ttl_s, choice.squares + fall * ttl_s * ttl_s, ttl_s};
    }
    TtlRule rule;
    for (const TtlMoments& choice : choices) {
        const double mean = choice.keys / choice.writes;
        const double deviation = std::sqrt(std::max(choice.squares / choice.writes - mean * mean, 0.0));
        rule.push_back(ttl_with_moments(mean, std::min(deviation, (choice.longest_s - mean) / std::sqrt(2.0)), slack));
        if (choices.size() > 1) rule.back().weight = round_figure(100 * choice.writes / levels.front().rate(), 2);
    }
    return rule;
}

}  // namespace

std::vector<bool> find_bunches(Spans fitted, Millis seen_at) {
    constexpr double dense_ratio = 4;        // to the flow before it
    constexpr double adjoining_ratio = 1.1;  // of one start to the last end
    const double seen_s = to_seconds(seen_at);
    std::vector<bool> bunched(fitted.size());
    std::vector<DeadlineSpan> stretches;
    std::vector<std::size_t> places;
    for (std::size_t at = 0; at < fitted.size(); ++at) {
        if (fitted[at].is_shared_deadline()) {
            bunched[at] = !is_tooth(fitted[at], fitted, seen_s);
        } else {
            stretches.push_back(fitted[at]);
            places.push_back(at);
        }
    }
    double flow_keys = 0;
    double flow_end_s = 0;
    // A dump's clock is known only to the second, so its first second can be empty.
    const auto is_dense = [&](const DeadlineSpan& span) {
        const double expected = keys_of(span) * (start_s(span) - seen_s - 1) / (end_s(span) - start_s(span));
        return span.keys > 1 && expected > dense_ratio * flow_keys + fewest_for_a_rate;
    };
    for (std::size_t at = 0; at < stretches.size();) {
        std::size_t end = at + 1;
        const bool starts_block = is_dense(stretches[at]);
        while (starts_block && end < stretches.size() && is_dense(stretches[end]) &&
               start_s(stretches[end]) < adjoining_ratio * end_s(stretches[end - 1]))
            ++end;
        const Spans block = Spans(stretches).subspan(at, end - at);
        const bool is_bunch = starts_block && start_s(block.front()) > latest_s(block) / 2 &&
                              !(end == stretches.size() && looks_renewed(block, flow_end_s));
        for (; at < end; ++at) bunched[places[at]] = is_bunch;
        if (is_bunch) continue;
        flow_keys += static_cast<double>(keys_in(block));
        flow_end_s = latest_s(block);
    }
    return bunched;
}

std::optional<SteadyFlow> infer_flow(const std::vector<DeadlineSpan>& spans, Millis slack) {
    const auto keys = static_cast<double>(keys_in(spans));
    if (keys < fewest_for_a_rate) return std::nullopt;
    const double longest_s = latest_s(spans);

    std::array<double, 4> quarters{};
    for (double edge = 0; double& quarter : quarters) {
        quarter = keys_before(spans, (edge + 1) * longest_s / 4) - keys_before(spans, edge * longest_s / 4);
        ++edge;
    }
    constexpr double least_rise = 1.2;
    constexpr double noise_deviations = 2;
    const double noise = chance_spread(keys, noise_deviations);
    const bool rises = quarters[3] > least_rise * quarters[1] + noise && quarters[3] > quarters[2] &&
                       quarters[2] + noise > quarters[1] && quarters[1] + noise > quarters[0];
    if (!rises) return SteadyFlow{mix_of(falling_levels(spans), keys, slack), {}};

    SteadyFlow flow{{ttl_with_moments(longest_s, 0, slack)}, {}};
    for (const double share : {1.0 / 16, 1.0 / 8, 1.0 / 4, 1.0 / 2, 3.0 / 4, 1.0})
        flow.renewed.push_back({share * mean_ttl(flow.ttl), keys - keys_before(spans, (1 - share) * longest_s)});
    return flow;
}

Millis round_ttl(double seconds, Millis slack) {
    // As shares of `seconds`.
    constexpr double lowest = 0.985;
    constexpr double highest = 1.015;
    constexpr double most_slack = 0.3;
    seconds = std::clamp(seconds, 0.001, to_seconds(limits::ttl) / 2);
    const double least = lowest * seconds - std::min(to_seconds(slack), most_slack * seconds);
    for (const double unit : {86400.0, 3600.0, 600.0, 60.0, 10.0, 5.0, 1.0, 0.1, 0.01}) {
        const double round = std::floor(highest * seconds / unit) * unit;
        if (round >= least) return Millis{std::llround(1000 * round)};
    }
    return Millis{std::llround(1000 * seconds)};
}

TtlChoice ttl_with_moments(double mean_s, double deviation_s, Millis slack) {
    // Of the jitter, as shares of the mean. The widest keeps the shortest TTL above zero.
    constexpr double narrowest = 0.04;
    constexpr double widest = 1.8;
    const double width_s = std::min({std::sqrt(12.0) * deviation_s, widest * mean_s, to_seconds(limits::jitter) / 2});
    if (width_s < narrowest * mean_s) return {.kind = TtlChoice::Kind::after, .time = round_ttl(mean_s, slack)};
    return {
        .kind = TtlChoice::Kind::after, .time = round_ttl(mean_s - width_s / 2, slack), .jitter = {round_ttl(width_s)}};
}

double mean_ttl(const TtlRule& rule) {
    double seconds = 0;
    double weight = 0;
    for (const TtlChoice& choice : rule) {
        if (choice.kind == TtlChoice::Kind::none || choice.kind == TtlChoice::Kind::keep) continue;
        seconds += choice.weight * static_cast<double>((2 * choice.time + choice.jitter.width).count()) / 2000;
        weight += choice.weight;
    }
    return weight > 0 ? seconds / weight : 0;
}

double round_figure(double value, int digits) {
    return *to_number<double>(fmt::format("{:.{}g}", value, digits));
}

}  // namespace ttlsim
