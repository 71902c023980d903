#include "study/cell.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/error.hpp"
#include "run/gate/condition.hpp"
#include "run/gate/gate.hpp"

namespace ttlsim {

std::vector<Assignment> overridden(std::vector<Assignment> settings, const std::vector<Assignment>& later) {
    std::erase_if(settings,
                  [&](const Assignment& each) { return std::ranges::count(later, each.path, &Assignment::path) > 0; });
    settings.insert(settings.end(), later.begin(), later.end());
    return settings;
}

Scenario read_variant(Document base, std::span<const Assignment> settings) {
    try {
        for (const auto& [path, value] : settings) base.set(path, value);
        Scenario scenario = base.read();
        check_expectations(scenario);
        return scenario;
    } catch (const InputError& error) {
        if (settings.empty()) throw;
        std::string variant;
        for (const Assignment& setting : settings) variant += " " + setting.text();
        throw InputError(fmt::format("with{}: {}", variant, error.what()));
    }
}

Cell plan_cell(const Document& base, std::vector<Assignment> settings, std::size_t seeds) {
    Cell cell{.settings = std::move(settings)};
    for (Scenario& scenario : with_seeds(read_variant(base, cell.settings), seeds)) {
        cell.runs.push_back({.scenario = std::move(scenario)});
    }
    return cell;
}

void run_cells(std::span<Cell> cells, const Workers& workers,
               const std::function<bool(std::size_t cell, std::size_t run)>& keeps_series) {
    struct Slot {
        Result* result;
        bool keeps_series;
        bool sharpens;
    };
    std::vector<Slot> slots;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        for (std::size_t run = 0; run < cells[cell].runs.size(); ++run) {
            slots.push_back({&cells[cell].runs[run], !keeps_series || keeps_series(cell, run), cells[cell].sharpens});
        }
    }
    const auto scenario_at = [&](std::size_t index) { return slots[index].result->scenario; };
    const auto deliver = [&](std::size_t index, Result result) {
        if (slots[index].sharpens) sharpen(result);
        if (!slots[index].keeps_series) result.series = result.errors.series = {};
        *slots[index].result = std::move(result);
    };
    simulate_each(slots.size(), scenario_at, deliver, workers);
}

void Rounds::run(std::span<Cell> cells) {
    if (cells.empty()) return;
    const double from = std::exchange(share_done_, std::lerp(share_done_, 1.0, 0.3));
    Workers staged = workers_;
    if (workers_.progress)
        staged.progress = [&](double share) { workers_.progress(std::lerp(from, share_done_, share)); };
    run_cells(cells, staged);
}

}  // namespace ttlsim
