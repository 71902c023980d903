#include "run/gate/condition.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "core/error.hpp"
#include "core/names.hpp"

namespace ttlsim {
namespace {

using Comparison = Condition::Comparison;

struct Operator {
    std::string_view name;
    Comparison comparison;
};

constexpr auto operators = std::to_array<Operator>({{"<", Comparison::less},
                                                    {"<=", Comparison::at_most},
                                                    {"==", Comparison::equal},
                                                    {"!=", Comparison::unequal},
                                                    {">=", Comparison::at_least},
                                                    {">", Comparison::greater}});

struct Parts {
    std::string figure, comparison, value;
};

Parts split(std::string_view text) {
    constexpr std::string_view signs = "<>=!";
    const std::size_t last = text.find_last_of(signs);
    const std::size_t before = text.find_last_not_of(signs, last);
    if (last == std::string_view::npos || before == std::string_view::npos) {
        throw InputError("write FIGURE OP VALUE, such as \"drain_s < 10\"");
    }
    if (text.find_first_of(signs) < before)
        throw InputError("a condition has one comparison; give several, and all must be met");
    const auto trimmed = [](std::string_view part) { return boost::trim_copy(std::string(part)); };
    return {trimmed(text.substr(0, before + 1)), trimmed(text.substr(before + 1, last - before)),
            trimmed(text.substr(last + 1))};
}

/// A bare number is in the figure's own unit.
double parse_bound(std::string_view text, Unit unit) {
    if (text.find_first_not_of("0123456789.e+-") == std::string_view::npos) return parse_count(text);
    const bool in_percent = text.ends_with('%');
    switch (unit) {
        case Unit::bytes: return static_cast<double>(parse_bytes(text));
        case Unit::seconds: return to_seconds(parse_duration(text));
        case Unit::milliseconds: return to_milliseconds(parse_duration(text));
        case Unit::share: return in_percent ? parse_count(text.substr(0, text.size() - 1)) / 100 : parse_count(text);
        case Unit::per_second: return parse_count(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
        default: return parse_count(text);
    }
}

bool holds(double value, Comparison comparison, double bound) {
    switch (comparison) {
        case Comparison::less: return value < bound;
        case Comparison::at_most: return value <= bound;
        case Comparison::equal: return value == bound;
        case Comparison::unequal: return value != bound;
        case Comparison::at_least: return value >= bound;
        case Comparison::greater: return value > bound;
    }
    broken_invariant("every comparison has a meaning");
}

/// Finds a figure of the one among `owners_of(result)` that has this name.
template <typename OwnersOf, typename FigureOf>
auto finder(OwnersOf owners_of, std::string name, FigureOf figure_of) {
    return [=, name = std::move(name)](const Result& result) -> Figure {
        for (const auto& owner : std::invoke(owners_of, result)) {
            if (owner.name == name) return std::invoke(figure_of, owner);
        }
        return std::nullopt;
    };
}

}  // namespace

FigureName::FigureName(std::string_view name) : name_(name.substr(name.starts_with("summary.") ? 8 : 0)) {
    const std::size_t first_dot = name_.find('.');
    const std::size_t last_dot = name_.rfind('.');
    const std::string section = first_dot == last_dot ? "" : name_.substr(0, first_dot);
    if (!section.empty()) owner_ = name_.substr(first_dot + 1, last_dot - first_dot - 1);
    const std::string figure = section.empty() ? name_ : name_.substr(last_dot + 1);
    if (section.empty() || section == "nodes") {
        const auto& field = find_named(summary_fields(), figure, "figure");
        row_ = &field;

        const auto member = field.member;
        find_ = [member](const Result& result) { return result.summary.*member; };
        find_error_ = [member](const Result& result) { return result.errors.summary.*member; };
        if (section.empty()) return;
        find_ = finder(&Result::nodes, owner_, [member](const NodeResult& node) { return node.summary.*member; });
        find_error_ = finder(&Result::nodes, owner_, [member](const NodeResult& node) { return node.errors.*member; });
    } else if (section == "keys") {
        const auto& field = find_named(group_fields(), figure, "figure");
        row_ = &field;
        find_ = finder(&Result::keys, owner_, field.member);
        find_error_ = finder(
            [](const Result& result) -> auto& { return result.errors.keys; }, owner_, field.member);
    } else if (section == "clients") {
        const auto& field = find_named(client_fields(), figure, "figure");
        row_ = &field;
        find_ = finder(&Result::clients, owner_, field.member);
        find_error_ = finder(
            [](const Result& result) -> auto& { return result.errors.clients; }, owner_, field.member);
    } else {
        throw InputError(fmt::format(
            "unknown figure \"{}\"; write FIGURE, keys.GROUP.FIGURE, clients.NAME.FIGURE or nodes.NAME.FIGURE", name));
    }
}

FigureName::FigureName(std::string_view name, const Scenario& scenario) : FigureName(name) {
    if (name.starts_with("keys.")) find_named(scenario.keys, owner_, "group");
    if (name.starts_with("clients.")) find_named(scenario.clients, owner_, "client");
    if (name.starts_with("nodes.") && scenario.shards.empty())
        throw InputError("there are no nodes without server.shards");
    if (name.starts_with("nodes.")) find_named(scenario.shards, owner_, "node");
}

Condition::Condition(std::string_view text, const Scenario& scenario) : Condition(text) {
    try {
        figure_ = FigureName(figure_.name(), scenario);
    } catch (const InputError& error) {
        throw InputError(fmt::format("condition \"{}\": {}", text, error.what()));
    }
}

Condition::Condition(std::string_view text) try : text_(text), figure_(split(text).figure) {
    const Parts parts = split(text);
    if (parts.comparison == "=") throw InputError("write == to test for equality");
    comparison_ = find_named(operators, parts.comparison, "comparison").comparison;
    bound_ = figure_.may_be_never() && parts.value == "never" ? HUGE_VAL : parse_bound(parts.value, figure_.unit());
} catch (const InputError& error) {
    throw InputError(fmt::format("condition \"{}\": {}", text, error.what()));
}

Expectation Condition::judge(const Result& result) const {
    const Figure value = figure_.in(result);
    const Figure killed_s = result.summary.oom_killed_s;
    const bool met = (value || figure_.may_be_never()) && holds(value.value_or(HUGE_VAL), comparison_, bound_);
    return {.condition = text_, .value = value, .met = met && !killed_s, .killed_s = killed_s};
}

bool Condition::holds_for(double value) const {
    return holds(value, comparison_, bound_);
}

std::string Condition::spell(Figure figure) const {
    if (!figure) return figure_.may_be_never() ? "never" : "not reached";
    const double value = *figure;
    const Unit unit = figure_.unit();
    const std::string bound = split(text_).value;
    const std::string suffix = bound.substr(bound.find_last_of("0123456789.") + 1);
    if (bound_ == 0 || std::isinf(bound_) || value == 0) return humanize(value, unit);

    const double size = parse_bound("1" + suffix, unit);
    const auto decimals_for = [&](int digits) {
        return std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value) / size))));
    };
    std::string number;
    for (int digits = 3; digits <= 15; ++digits) {
        number = fmt::format("{:.{}f}", value / size, decimals_for(digits));
        const double gap = std::stod(number) * size - bound_;
        if (value == bound_ || (std::abs(gap) > 1e-12 * bound_ && (gap > 0) == (value > bound_))) break;
    }
    if (number.find('.') != std::string::npos) number.erase(number.find_last_not_of('0') + 1);
    if (number.ends_with('.')) number.pop_back();
    if (suffix.empty() && unit == Unit::seconds) return number + " s";
    return number + (suffix.empty() && unit == Unit::milliseconds ? " ms" : suffix);
}

void check_expectations(const Scenario& scenario) {
    for (const std::string& text : scenario.expect) static_cast<void>(Condition(text, scenario));
}

void judge(Result& result) {
    result.expectations.clear();
    for (const std::string& text : result.scenario.expect) {
        result.expectations.push_back(Condition(text, result.scenario).judge(result));
    }
}

bool meets_expectations(const Result& result) {
    return std::ranges::all_of(result.expectations, &Expectation::met);
}

}  // namespace ttlsim
