#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "run/result.hpp"

namespace ttlsim {

/// Rows of plain text, of which the first is the header. Escaping is for the writers below.
using Table = std::vector<std::vector<std::string>>;

/// Aligned for a terminal: the first `label_columns` to the left, and the rest to the right.
std::string table_text(const Table& table, std::size_t label_columns = 1);

std::string table_csv(const Table& table);

/// One line a row, with the columns of the result's `series`.
std::string series_csv(const Series& series);

/// One line a run, with its seed and its summary.
std::string seeds_csv(std::span<const Result> runs);

/// For CSV: every digit, and nothing for a figure that was not reached.
std::string exact_cell(Figure figure);

/// For people: rounded, with its unit, and a dash for a figure that was not reached. An error follows it: "815 MB ±2%".
std::string human_cell(Figure figure, Unit unit, Figure error = {});

}  // namespace ttlsim
