#include "study/advise.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.hpp"
#include "run/cluster.hpp"
#include "study/horizon.hpp"

namespace ttlsim {
namespace {

using Verdict = Assessment::Verdict;

/// A first size can be too small to show anything, so a search gives up only after this many without a gain.
constexpr int most_sizes_in_vain = 2;
/// A remedy lasts if a longer run keeps this share of its relief.
constexpr double lasting_share = 0.6;

class Consultation {
public:
    Consultation(Document base, Latitude latitude, const Workers& workers)
        : base_(std::move(base)), latitude_(latitude), rounds_(workers) {}

    Advice run() && {
        examine();
        if (advice_.symptoms.empty()) return std::move(advice_);

        const Patient patient{base_, advice_.baseline, unkilled(), advice_.symptoms, latitude_, needed_bytes()};
        Prescription prescription;
        for (const auto prescribe :
             {prescribe_jitter, prescribe_scans, prescribe_for_writer, prescribe_for_server, prescribe_for_rss}) {
            prescribe(patient, prescription);
        }
        advice_.left_out = std::move(prescription.left_out);
        advice_.notes = std::move(prescription.notes);
        search(prescription.treatments);
        look_past_the_end();
        std::ranges::stable_sort(advice_.assessments, {},
                                 [](const Assessment& each) { return std::pair(each.verdict, -each.score); });
        return std::move(advice_);
    }

private:
    /// Runs the scenario as it is, for as long as its memory takes to settle.
    void examine() {
        std::vector cells{plan_cell(base_, {})};
        rounds_.run(cells);
        run_cells_on(cells, base_, rounds_);
        advice_.common = cells.front().settings;
        advice_.has_run_on = !advice_.common.empty();
        advice_.baseline = std::move(cells.front().runs.front());
        advice_.symptoms = diagnose(advice_.baseline);
        if (const auto doubt = unsettled(advice_.baseline)) advice_.doubt = describe(*doubt);
        const Result& baseline = advice_.baseline;
        if (baseline.one_in > 1) {
            if (!baseline.scenario.one_in) advice_.common.push_back({"one_in", std::to_string(baseline.one_in)});
            const bool is_near_limit =
                baseline.errors.summary.refused_writes > 0 || baseline.errors.summary.evicted_live > 0;
            if (is_near_limit && advice_.doubt.empty())
                advice_.doubt = "it comes so near maxmemory that this sample cannot tell; a smaller --one-in may";
        }
        if (baseline.summary.oom_killed_s) unkilled_ = probe({{"machine.memory", "null"}});
    }

    [[nodiscard]] const Result& unkilled() const { return unkilled_ ? unkilled_->runs.front() : advice_.baseline; }

    /// A run that only measures.
    Cell probe(const std::vector<Assignment>& settings) {
        Cell cell = plan_cell(base_, overridden(advice_.common, settings));
        cell.runs.front().scenario.expect.clear();
        rounds_.run({&cell, 1});
        return cell;
    }

    /// What a node takes once nothing holds it back: its footprint if it was killed, and else its used_memory.
    Figure needed_bytes() {
        std::vector<Assignment> unlimited = without_limit(base_, advice_.baseline.scenario);
        if (!unkilled_ && (unlimited.empty() || !is_short_of_memory(advice_.baseline.summary))) return std::nullopt;
        if (advice_.baseline.scenario.machine.memory > 0) unlimited.push_back({"machine.memory", "null"});
        Cell cell = unkilled_ ? *unkilled_ : probe(unlimited);
        run_cells_on({&cell, 1}, base_, rounds_);
        const Result& roomy = cell.runs.front();
        if (unsettled(roomy)) return std::nullopt;
        return neediest_node(roomy).*(unkilled_ ? &Summary::peak_footprint : &Summary::peak_used_memory);
    }

    /// Completes the remedy's settings. Nothing if the scenario rules it out, as a version that lacks a setting does.
    std::optional<Cell> plan(Remedy& remedy) const {
        remedy.settings = overridden(advice_.common, remedy.settings);
        // What a remedy puts off must still fall inside the run.
        if (const auto duration = advice_.baseline.scenario.duration; duration && remedy.delay > Duration{}) {
            remedy.settings = overridden(remedy.settings, {{"duration", spell_duration(*duration + remedy.delay)}});
        }
        try {
            return plan_cell(base_, remedy.settings);
        } catch (const InputError&) {
            return std::nullopt;
        }
    }

    /// Tries the sizes of all treatments in step, each until it works or stops gaining, and keeps its best.
    void search(std::vector<Treatment>& treatments) {
        std::vector<std::optional<Assessment>> best(treatments.size());
        std::vector<int> in_vain(treatments.size());
        for (std::size_t size = 0;; ++size) {
            std::vector<Cell> cells;
            std::vector<std::size_t> owners;
            for (std::size_t index = 0; index < treatments.size(); ++index) {
                const bool works = best[index] && advice_.symptoms.front().cured(advice_.baseline, best[index]->result);
                if (size >= treatments[index].size() || works || in_vain[index] >= most_sizes_in_vain) continue;
                if (std::optional<Cell> cell = plan(treatments[index][size])) {
                    cells.push_back(std::move(*cell));
                    owners.push_back(index);
                }
            }
            if (cells.empty()) break;
            rounds_.run(cells);
            for (std::size_t at = 0; at < cells.size(); ++at) {
                const std::size_t index = owners[at];
                Assessment tried = assess(std::move(treatments[index][size]), advice_.symptoms, advice_.baseline,
                                          unkilled(), std::move(cells[at].runs.front()));
                const bool gains = tried.verdict != Verdict::harms &&
                                   (tried.verdict == Verdict::fixes ||
                                    tried.relief >= (best[index] ? best[index]->relief : 0) + notable_relief / 2);
                in_vain[index] = gains ? 0 : in_vain[index] + 1;
                if (gains || !best[index]) best[index] = std::move(tried);
            }
        }
        for (std::optional<Assessment>& each : best) {
            if (each) advice_.assessments.push_back(std::move(*each));
        }
    }

    /// Runs on each credited remedy whose run ended with something under way.
    void look_past_the_end() {
        if (!advice_.baseline.scenario.duration) return;
        std::vector<Assessment*> doubted;
        std::vector<Cell> cells;
        for (Assessment& each : advice_.assessments) {
            if (!each.credited() || !(each.result.cut_short || unsettled(each.result))) continue;
            doubted.push_back(&each);
            cells.push_back({each.remedy.settings, {each.result}});
        }
        run_cells_on(cells, base_, rounds_, CutShort::runs_on_too);

        // Only a remedy that leaves some trouble needs a baseline of its own length.
        const Symptom& gravest = advice_.symptoms.front();
        std::map<Duration, std::size_t> places;
        std::vector<Cell> baselines;
        for (std::size_t index = 0; index < cells.size(); ++index) {
            const Duration duration = *cells[index].runs.front().scenario.duration;
            if (gravest.cured(advice_.baseline, doubted[index]->result) ||
                duration == doubted[index]->result.scenario.duration)
                continue;
            if (places.emplace(duration, baselines.size()).second) {
                baselines.push_back(
                    plan_cell(base_, overridden(advice_.common, {{"duration", spell_duration(duration)}})));
            }
        }
        rounds_.run(baselines);
        for (std::size_t index = 0; index < cells.size(); ++index) {
            const Result& longer = cells[index].runs.front();
            const auto place = places.find(*longer.scenario.duration);
            reconsider(*doubted[index],
                       place == places.end() ? advice_.baseline : baselines[place->second].runs.front(), longer);
        }
    }

    void reconsider(Assessment& assessment, const Result& before, const Result& longer) const {
        const Symptom& gravest = advice_.symptoms.front();
        const Assessment later =
            assess(assessment.remedy, advice_.symptoms, before, unkilled_ ? longer : before, longer);
        const bool relapses = gravest.cured(advice_.baseline, assessment.result)
                                  ? !gravest.cured(before, longer)
                                  : !later.credited() || later.relief < lasting_share * assessment.relief;
        const std::string length = spell_duration(*longer.scenario.duration);
        if (relapses) {
            assessment.verdict = Verdict::postpones;
            const Figure figure = gravest.measure.figure_of(longer);
            assessment.later = fmt::format("run on to {}: {} {}", length, gravest.measure.heading,
                                           figure ? humanize(*figure, gravest.measure.unit) : "not reached");
        } else if (later.verdict == Verdict::harms) {
            assessment.verdict = Verdict::harms;
            assessment.later = fmt::format("run on to {}: {}", length, fmt::join(later.costs, "; "));
        } else if (const auto doubt = unsettled(longer)) {
            assessment.verdict = Verdict::undecided;
            assessment.later = describe(*doubt);
        }
    }

    Document base_;
    Latitude latitude_;
    Rounds rounds_;
    Advice advice_;
    std::optional<Cell> unkilled_;
};

}  // namespace

bool Advice::undecided() const {
    if (symptoms.empty()) return !doubt.empty();
    return !assessments.empty() && assessments.front().verdict == Verdict::undecided;
}

Advice advise(const Document& base, Latitude latitude, const Workers& workers) {
    return Consultation(base, latitude, workers).run();
}

}  // namespace ttlsim
