#include "study/solve.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "core/error.hpp"
#include "scenario/limits.hpp"

namespace ttlsim {
namespace {

constexpr int scan_steps = 5;
/// Where the scan finds nothing, one this many times as fine looks for a narrow window.
constexpr int finer_scan = 3;
/// A range whose ends differ by this factor is scanned in equal ratios.
constexpr double wide_range = 100;
/// Near 0 no share of the answer is ever reached, so the search stops at this share of the range.
constexpr double finest_share_of_range = 1e-5;
/// The slower machine's value is a margin, and need not be exact.
constexpr double slower_precision = 0.1;

/// Where runs are samples, the search takes one this many times coarser than the range calls for.
constexpr std::uint32_t coarser_search = 4;
/// It cannot place the answer more closely than this.
constexpr double coarse_precision = 0.1;
/// It then confirms with several runs, at the N of a lone one unless that takes longer.
constexpr double longest_confirming_s = 1.5;
constexpr std::size_t seeds_of_whole_runs = 3;

/// What an amount must pass.
struct Test {
    double slowdown;
    std::vector<std::size_t> seeds;
    double precision;
    std::optional<std::uint32_t> one_in;
};

/// The slower machine gives only a margin, which a miss within a sample's error does not call for.
bool is_met(const Trial& trial) {
    const auto may_hold = [](const Expectation& each) { return each.met || each.is_blurred; };
    const bool is_blurred =
        trial.standing == Trial::Standing::undecided && std::ranges::all_of(trial.result.expectations, may_hold);
    return trial.standing == Trial::Standing::met || (trial.slower() && is_blurred);
}

/// Searches from the goal's end of the range, the near one, towards the far one. Runs are dear, so it narrows on the
/// hardest seed alone, and runs the others only to confirm.
class Search {
public:
    Search(const Document& base, const Question& question, const Workers& workers)
        : base_(base),
          question_(question),
          scale_(Scale::of(base, question.path, question.low, question.high)),
          trials_(base, question_.path, scale_, question_.conditions, workers),
          near_(scale_.snap(scale_.parse(question.low))),
          far_(scale_.snap(scale_.parse(question.high))) {
        if (near_ >= far_) throw InputError(fmt::format("{} must be less than {}", question.low, question.high));
        if (question.goal == Goal::greatest) std::swap(near_, far_);
        search_one_in_ = coarse_one_in();
        if (!question_.seeds)
            question_.seeds =
                chosen_one_in(scenario_at(near_)) > 1 && chosen_one_in(scenario_at(far_)) > 1 ? 1 : seeds_of_whole_runs;
    }

    Solution run() {
        std::vector<double> amounts = scan(scan_steps);
        if (may_have_missed_a_window()) amounts = scan(scan_steps * finer_scan);
        const std::vector<double> scanned = amounts;
        if (search_one_in_) amounts = shortlist(amounts);
        Test on_all_seeds{.slowdown = 1, .precision = question_.precision, .one_in = confirming_one_in_};
        for (std::size_t seed = 0; seed < *question_.seeds; ++seed) on_all_seeds.seeds.push_back(seed);
        const std::optional<double> answer = first_to_pass(amounts, on_all_seeds);
        if (!answer) return solution(scanned, {}, {});

        // A time or a backlog often grows with the slowdown, so that is the first guess after the answer itself.
        std::vector<double> onward{*answer};
        const double guess = near_ < far_ ? *answer * question_.slowdown : *answer / question_.slowdown;
        if (const double rounded = scale_.round(guess, guess / 30); between(*answer, rounded, far_))
            onward.push_back(rounded);
        const double last = onward.back();
        std::ranges::copy_if(amounts, std::back_inserter(onward), [&](double each) { return nearer(last, each); });
        const Test on_slower_machine{
            question_.slowdown, {hardest_seed_}, std::max(question_.precision, slower_precision), confirming_one_in_};
        return solution(scanned, answer, first_to_pass(onward, on_slower_machine));
    }

    /// The nearest value that no run has missed with so far, and the miss before it.
    [[nodiscard]] std::string bracket() const {
        std::map<double, bool> is_enough;
        for (const auto& [key, trial] : trials_.all()) {
            if (!trial.slower()) is_enough.try_emplace(key.amount, true).first->second &= is_met(trial);
        }
        std::vector<std::pair<double, bool>> tried(is_enough.begin(), is_enough.end());
        if (far_ < near_) std::ranges::reverse(tried);
        if (tried.empty()) return "no run had ended";
        const auto pass = std::ranges::find(tried, true, &std::pair<double, bool>::second);
        const std::string from = scale_.spell(pass == tried.begin() ? near_ : std::prev(pass)->first);
        if (pass == tried.end())
            return fmt::format("so far, no {} that was tried up to {} meets the conditions", question_.path, from);
        return fmt::format("so far, {} lies between {} and {}, which meets the conditions", question_.path, from,
                           scale_.spell(pass->first));
    }

private:
    [[nodiscard]] bool nearer(double one, double other) const { return near_ < far_ ? one < other : one > other; }
    [[nodiscard]] bool between(double near, double amount, double far) const {
        return nearer(near, amount) && nearer(amount, far);
    }

    /// Between two limits on memory that miss the same condition none meets it, unless one of them ends in a kill.
    [[nodiscard]] bool may_have_missed_a_window() const {
        const auto any_trial = [&](const auto& test) {
            return std::ranges::any_of(trials_.all(), [&](const auto& each) { return test(each.second); });
        };
        if (any_trial(is_met)) return false;
        const auto is_killed = [](const Trial& trial) {
            return std::ranges::any_of(trial.result.expectations,
                                       [](const Expectation& each) { return each.killed_s.has_value(); });
        };
        if (!trials_.varies_only_a_limit(near_, far_) || any_trial(is_killed)) return true;
        for (std::size_t index = 0; index < question_.conditions.size(); ++index) {
            if (!any_trial([&](const Trial& trial) { return trial.result.expectations[index].met; })) return false;
        }
        return true;
    }

    [[nodiscard]] Scenario scenario_at(double amount) const {
        return read_variant(base_, std::array{Assignment{question_.path, scale_.spell(amount)}});
    }

    [[nodiscard]] std::uint32_t one_in_at(double amount) const {
        const Scenario scenario = scenario_at(amount);
        return scenario.one_in ? 1 : chosen_one_in(scenario);
    }

    /// One N for the whole search, if the range calls for samples throughout. Else each run has its own.
    [[nodiscard]] std::optional<std::uint32_t> coarse_one_in() const {
        // The middle one, since a far end that needs a fine sample says little about the answer.
        std::array called_for{one_in_at(near_), one_in_at(std::midpoint(near_, far_)), one_in_at(far_)};
        std::ranges::sort(called_for);
        return called_for[0] == 1 ? std::nullopt
                                  : std::optional(std::min(coarser_search * called_for[1], limits::one_in));
    }

    /// Narrows the range on the coarser sample. What is left to confirm starts at the last amount that surely misses.
    std::vector<double> shortlist(const std::vector<double>& scanned) {
        const Test coarse{1, {0}, std::max(question_.precision, coarse_precision), search_one_in_};
        const std::optional<double> found = first_to_pass(scanned, coarse);
        const Course lone = course_of(scenario_at(found.value_or(far_)));
        confirming_one_in_ =
            std::min(lone.one_in * (lone.seconds() > longest_confirming_s ? 2 : 1), *search_one_in_ / 2);
        std::vector<double> amounts;
        std::optional<double> last_miss;
        for (const auto& [key, trial] : trials_.all()) {
            const bool is_blurred = std::ranges::any_of(trial.result.expectations, &Expectation::is_blurred);
            if (!found && is_blurred && std::ranges::count(scanned, key.amount) > 0) amounts.push_back(key.amount);
            const bool misses = trial.standing == Trial::Standing::missed;
            if (found && misses && nearer(key.amount, *found) && (!last_miss || nearer(*last_miss, key.amount)))
                last_miss = key.amount;
        }
        if (found) amounts = {last_miss.value_or(near_), *found};
        std::ranges::copy_if(scanned, std::back_inserter(amounts),
                             [&](double each) { return found && nearer(*found, each); });
        std::ranges::sort(amounts, [&](double one, double other) { return nearer(one, other); });
        amounts.erase(std::unique(amounts.begin(), amounts.end()), amounts.end());
        // With room to spare, a run stands for the others.
        if (found && trials_.varies_only_a_limit(near_, far_))
            try_out({far_}, {.slowdown = 1, .one_in = confirming_one_in_}, {0});
        return amounts;
    }

    /// Runs round amounts over the whole range, on the first seed.
    std::vector<double> scan(int steps) {
        const auto [low, high] = std::minmax(near_, far_);
        const bool geometric = low > 0 && high >= wide_range * low;
        const auto at = [&](double share) {
            return geometric ? near_ * std::pow(far_ / near_, share) : std::lerp(near_, far_, share);
        };
        std::vector<double> amounts{near_};
        for (int step = 1; step < steps; ++step) {
            const double share = static_cast<double>(step) / steps;
            const double reach = std::abs(at(share + 0.25 / (scan_steps * finer_scan)) - at(share));
            const double amount = scale_.round(at(share), reach);
            if (between(amounts.back(), amount, far_)) amounts.push_back(amount);
        }
        amounts.push_back(far_);
        // If that run never feels its limit, it stands for all others with a limit that is as high.
        if (trials_.varies_only_a_limit(near_, far_)) try_out({far_}, {.slowdown = 1, .one_in = search_one_in_}, {0});
        try_out(amounts, {.slowdown = 1, .one_in = search_one_in_}, {0});
        return amounts;
    }

    void try_out(const std::vector<double>& amounts, const Test& test, const std::vector<std::size_t>& seeds) {
        std::vector<TrialKey> keys;
        for (const double amount : amounts) {
            for (const std::size_t seed : seeds) keys.push_back({amount, test.slowdown, seed, test.one_in});
        }
        trials_.run(std::move(keys));
    }

    /// Of those run so far; null if there is none.
    [[nodiscard]] const Trial* worst_trial(double amount, const Test& test) const {
        const auto badness = [](const Trial& trial) { return std::pair(!is_met(trial), trial.excess); };
        const Trial* worst = nullptr;
        for (const std::size_t seed : test.seeds) {
            const auto found = trials_.all().find({amount, test.slowdown, seed, test.one_in});
            if (found == trials_.all().end()) continue;
            if (worst == nullptr || badness(found->second) > badness(*worst)) worst = &found->second;
        }
        // What the coarser sample misses beyond its error needs no finer one.
        const auto coarse = trials_.all().find({amount, test.slowdown, 0, search_one_in_});
        const bool is_ruled_out = coarse != trials_.all().end() && coarse->second.standing == Trial::Standing::missed;
        return worst == nullptr && is_ruled_out ? &coarse->second : worst;
    }

    bool confirm(double amount, const Test& test) {
        try_out({amount}, test, test.seeds);
        const Trial& worst = *worst_trial(amount, test);
        hardest_seed_ = worst.key.seed_index;
        return is_met(worst);
    }

    /// The nearest amount that passes, among `amounts` or between two of them.
    std::optional<double> first_to_pass(std::vector<double> amounts, const Test& test) {
        const auto may_pass = [&](double amount) {
            const Trial* worst = worst_trial(amount, test);
            return worst == nullptr || is_met(*worst);
        };
        bool has_passed = false;
        double last_gap = HUGE_VAL;
        for (;;) {
            const auto candidate = std::ranges::find_if(amounts, may_pass);
            if (candidate == amounts.end()) return std::nullopt;
            if (!has_passed && !confirm(*candidate, test)) continue;
            has_passed = true;

            std::vector<double> inner;
            if (candidate != amounts.begin()) {
                const double gap = std::abs(*candidate - *std::prev(candidate));
                const bool converging = gap <= std::exchange(last_gap, gap) / 2;
                inner =
                    probes(*worst_trial(*std::prev(candidate), test), *worst_trial(*candidate, test), test, converging);
            }
            if (inner.empty() && confirm(*candidate, test)) return *candidate;
            try_out(inner, test, {hardest_seed_});
            amounts.insert(candidate, inner.begin(), inner.end());
        }
    }

    /// Up to two amounts to try between a miss and a pass, whatever the number of jobs; none if those are close enough.
    /// They flank the point where a straight line meets the bound, or cut the gap in three where a line is no guide.
    [[nodiscard]] std::vector<double> probes(const Trial& miss, const Trial& pass, const Test& test,
                                             bool converging) const {
        const double gap = std::abs(pass.key.amount - miss.key.amount);
        const double floor = std::min(near_, far_) > 0 ? 0 : std::abs(far_ - near_) * finest_share_of_range;
        const double tolerance = std::max(test.precision * std::min(pass.key.amount, miss.key.amount), floor);
        if (gap <= (scale_.is_listed() ? 1 : tolerance)) return {};

        double centre = 0.5;
        double flank = 1.0 / 6;
        if (converging && miss.excess > 0 && std::isfinite(miss.excess - pass.excess) && pass.excess < 0) {
            flank = std::clamp(0.4 * tolerance / gap, 0.08, flank);
            centre = std::clamp(miss.excess / (miss.excess - pass.excess), 2 * flank, 1 - 2 * flank);
        }
        std::vector<double> amounts;
        for (const double share : {centre - flank, centre + flank}) {
            const double amount = scale_.round(std::lerp(miss.key.amount, pass.key.amount, share), gap * flank / 2);
            if (between(amounts.empty() ? miss.key.amount : amounts.back(), amount, pass.key.amount))
                amounts.push_back(amount);
        }
        return amounts.empty() && converging ? probes(miss, pass, test, false) : amounts;
    }

    [[nodiscard]] Solution solution(const std::vector<double>& scanned, std::optional<double> answer,
                                    std::optional<double> slower_answer) const {
        Solution solution{.question = question_, .scan = scanned};
        for (const auto& [key, trial] : trials_.all()) solution.trials.push_back(trial);
        std::ranges::stable_sort(solution.trials,
                                 [&](auto& one, auto& other) { return nearer(one.key.amount, other.key.amount); });

        for (std::size_t index = 0; index < solution.trials.size() && answer; ++index) {
            const Trial& trial = solution.trials[index];
            const auto [amount, slowdown, seed_index, one_in] = trial.key;
            if (amount == answer && !trial.slower() && seed_index == 0 && one_in == confirming_one_in_)
                solution.answer = index;
            if (amount == slower_answer && slowdown == question_.slowdown) solution.slower_answer = index;
            if (trial.slower() || is_met(trial) || (amount == answer)) continue;
            if (nearer(amount, *answer)) solution.neighbour = index;
            // Close to the answer, a miss is the noise of the seeds.
            const bool in_scan =
                std::ranges::count(scanned, amount) > 0 && trial.standing != Trial::Standing::undecided;
            if (nearer(*answer, amount) && in_scan && !solution.relapse) solution.relapse = index;
        }
        return solution;
    }

    const Document& base_;
    Question question_;
    Scale scale_;
    Trials trials_;
    double near_;
    double far_;
    std::optional<std::uint32_t> search_one_in_, confirming_one_in_;
    std::size_t hardest_seed_ = 0;
};

}  // namespace

Solution solve(const Document& base, const Question& question, const Workers& workers) {
    Search search(base, question, workers);
    try {
        return search.run();
    } catch (const Interrupted&) {
        throw Interrupted("interrupted; " + search.bracket());
    }
}

}  // namespace ttlsim
