#pragma once

#include <map>
#include <span>
#include <string>

#include "report/study/subject.hpp"
#include "run/measure.hpp"
#include "scenario/node.hpp"
#include "study/sweep.hpp"

namespace ttlsim {

/// Each run has what its result has, but for the scenario, which stands once at the top.
std::string sweep_json(const Sweep& sweep, const Subject& subject, bool with_series);

/// One line a run: the varied values, the seed, every figure of the summary, and any other of `measures`.
std::string sweep_csv(const Sweep& sweep, std::span<const Measure> measures);

/// Puts a sweep together again from its file, or from those of its shards, in any order.
class SweepReader {
public:
    /// Throws InputError if the file is no sweep, is of another sweep than the first, or repeats a run.
    void add(const Node& file);

    [[nodiscard]] bool empty() const { return runs_.empty(); }
    [[nodiscard]] std::size_t missing_runs() const { return grid_.cell_count() * grid_.seeds - runs_.size(); }
    [[nodiscard]] const Subject& subject() const { return subject_; }
    [[nodiscard]] Sweep sweep() &&;

private:
    Grid grid_;
    Subject subject_;
    std::map<std::size_t, Result> runs_;  ///< by their index in the whole sweep
};

}  // namespace ttlsim
