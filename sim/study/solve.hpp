#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "study/trials.hpp"

namespace ttlsim {

enum class Goal : std::uint8_t { least, greatest };

struct Question {
    std::string path;
    Goal goal = Goal::least;
    std::string low, high;
    std::vector<std::string> conditions;
    /// A Solution has the number that was taken. None: 3, or 1 if the runs are samples, whose errors cover other seeds.
    std::optional<std::size_t> seeds;
    double slowdown = 1.25;   ///< of the slower machine, against the scenario's
    double precision = 0.02;  ///< as a share of the answer
};

struct Solution {
    Question question;
    /// Each names a trial. The answer meets the conditions on every seed, and its neighbour is the nearest value on
    /// the goal's side that does not.
    std::optional<std::size_t> answer, neighbour;
    std::optional<std::size_t> slower_answer;  ///< the first value from the answer on that suits the slower machine
    std::optional<std::size_t> relapse;        ///< a value beyond the answer that misses: it is not monotonic
    std::vector<double> scan;                  ///< the amounts of the first pass over the whole range
    std::vector<Trial> trials;                 ///< from the goal's end of the range
};

/// Scans the range, narrows the first step that meets the conditions, then confirms. What it tries does not depend on
/// the number of jobs. Throws InputError, or passes on Interrupted with the best bracket so far in its message.
Solution solve(const Document& base, const Question& question, const Workers& workers);

}  // namespace ttlsim
