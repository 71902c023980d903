#include "study/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "scenario/document.hpp"
#include "study/scale.hpp"

namespace ttlsim {
namespace {

[[noreturn]] void refuse_size(double runs) {
    throw InputError(fmt::format("{} runs are more than the limit of {} in one sweep; take fewer values or seeds",
                                 humanize(runs, Unit::count), humanize(max_sweep_runs, Unit::count)));
}

std::vector<std::string> split_values(std::string_view list) {
    std::vector<std::string> values(1);
    int depth = 0;
    bool quoted = false;
    bool escaped = false;
    for (const char letter : list) {
        if (quoted) {
            quoted = escaped || letter != '"';
            escaped = !escaped && letter == '\\';
        } else if (letter == ',' && depth == 0) {
            values.emplace_back();
            continue;
        } else {
            quoted = letter == '"';
            if (letter == '{' || letter == '[') ++depth;
            if (letter == '}' || letter == ']') --depth;
        }
        values.back() += letter;
    }
    for (std::string& value : values) value = std::string(trim(value));
    return values;
}

/// A file's path may hold two dots as well, but does not start with a digit and go on with one after them.
bool is_range(std::string_view value) {
    const std::size_t dots = value.find("..");
    const auto digit_at = [&](std::size_t at) { return value.find_first_of("0123456789", at) == at; };
    return dots != std::string_view::npos && digit_at(0) && digit_at(dots + 2);
}

std::vector<std::string> expand_range(const std::string& range, const Document& base, const std::string& path) {
    const std::size_t dots = range.find("..");
    const std::size_t colon = std::min(range.find(':', dots), range.size());
    const std::string low_text = range.substr(0, dots);
    const std::string high_text = range.substr(dots + 2, colon - dots - 2);
    const Scale scale = Scale::of(base, path, low_text, high_text);
    if (colon == range.size() && scale.kind() != Scale::Kind::whole) {
        throw InputError(fmt::format("the range {0} needs a step, as in {0}:STEP or {0}:x2", range));
    }

    const std::string step_text = colon == range.size() ? "1" : range.substr(colon + 1);
    const bool multiplies = step_text.starts_with('x');
    const double step = multiplies ? parse_count(step_text.substr(1)) : scale.parse(step_text);
    const double low = scale.parse(low_text);
    const double high = scale.parse(high_text);
    if (low > high) throw InputError(fmt::format("the range {} must rise", range));
    if (multiplies ? step <= 1 || low <= 0 : step <= 0) {
        throw InputError(fmt::format("the range {} never reaches its end", range));
    }

    constexpr double slack = 1e-9;
    const double steps = std::floor((multiplies ? std::log(high / low) / std::log(step) : (high - low) / step) + slack);
    if (steps >= max_sweep_runs) refuse_size(steps + 1);
    std::vector<std::string> values;
    for (int index = 0; index <= steps; ++index) {
        values.push_back(scale.spell(multiplies ? low * std::pow(step, index) : low + step * index));
    }
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
}

/// Gives the sampled cells the finest of the N that they call for, so that they hold the same keys, but for those that
/// this would make slow. A cell that is quick stays whole.
void share_sample_size(std::vector<Cell>& cells) {
    constexpr double longest_shared_s = 8;
    std::vector<Cell*> sampled;
    std::uint32_t finest = UINT32_MAX;
    for (Cell& cell : cells) {
        const Scenario& scenario = cell.runs.front().scenario;
        const std::uint32_t one_in = scenario.one_in ? 1 : chosen_one_in(scenario);
        if (one_in == 1) continue;
        sampled.push_back(&cell);
        finest = std::min(finest, one_in);
    }
    for (Cell* cell : sampled) {
        Scenario scenario = cell->runs.front().scenario;
        scenario.one_in = finest;
        if (estimate_seconds(scenario) > longest_shared_s) continue;
        for (Result& run : cell->runs) {
            run.scenario.one_in = finest;
            run.scenario.one_in_may_grow = true;
        }
        cell->sharpens = true;
    }
}

}  // namespace

SweepAxis parse_axis(std::string_view text, const Document& base) {
    const std::size_t equals = end_of_path(base.json(), text);
    if (equals == 0 || equals == std::string_view::npos) {
        throw InputError(fmt::format("\"{}\" is not PATH=VALUES, as in server.hz=10,100", text));
    }
    SweepAxis axis{.path = std::string(trim(text.substr(0, equals)))};
    std::set<std::string> seen;
    for (const std::string& item : split_values(text.substr(equals + 1))) {
        if (item.empty()) throw InputError(fmt::format("\"{}\" has an empty value", text));
        for (std::string& value : is_range(item) ? expand_range(item, base, axis.path) : std::vector{item}) {
            if (!seen.insert(value).second) throw InputError(fmt::format("{} takes {} twice", axis.path, value));
            axis.values.push_back(std::move(value));
        }
        if (axis.values.size() > max_sweep_runs) refuse_size(static_cast<double>(axis.values.size()));
    }
    return axis;
}

SweepShare parse_shard(std::string_view text) {
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos) throw InputError(fmt::format("\"{}\" is not K/N, as in 2/8", text));
    const std::size_t count = parse_whole(text.substr(slash + 1), 1, max_sweep_runs);
    return {.number = parse_whole(text.substr(0, slash), 1, count), .count = count};
}

std::size_t Grid::cell_count() const {
    double cells = 1;
    for (const SweepAxis& axis : axes) cells *= static_cast<double>(axis.values.size());
    if (const double runs = cells * static_cast<double>(seeds); runs > max_sweep_runs) refuse_size(runs);
    return static_cast<std::size_t>(cells);
}

std::vector<Assignment> Grid::settings_of(std::size_t cell) const {
    std::vector<Assignment> settings(axes.size());
    for (std::size_t index = axes.size(); index-- > 0;) {
        const auto& [path, values] = axes[index];
        settings[index] = {path, values[cell % values.size()]};
        cell /= values.size();
    }
    return settings;
}

Sweep plan_sweep(const Document& base, Grid grid, SweepShare shard) {
    std::set<std::string> paths;
    for (const SweepAxis& axis : grid.axes) {
        if (!paths.insert(axis.path).second) {
            throw InputError(fmt::format("{} is varied twice; give all its values in one list", axis.path));
        }
    }
    if (grid.seeds > 1 && paths.contains("seed")) throw InputError("vary the seed or ask for several seeds, not both");

    // A shard plans every cell, so that all shards choose the same N.
    std::vector<Cell> cells;
    for (std::size_t index = 0, count = grid.cell_count(); index < count; ++index) {
        const std::vector<Assignment> settings = grid.settings_of(index);
        cells.push_back(cell_of(read_variant(base, settings), grid.seeds, settings));
    }
    share_sample_size(cells);
    std::size_t run_index = 0;
    for (Cell& cell : cells) {
        for (Result& run : std::exchange(cell.runs, {})) {
            if (shard.holds(run_index++)) cell.runs.push_back(std::move(run));
        }
    }
    std::erase_if(cells, [](const Cell& cell) { return cell.runs.empty(); });
    return {std::move(grid), shard, std::move(cells)};
}

}  // namespace ttlsim
