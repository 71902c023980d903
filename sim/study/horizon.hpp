#pragma once

#include <span>

#include "run/gate/gate.hpp"
#include "study/cell.hpp"

// Trouble that falls after the end of a run is not gone. These help a study look past that end.
namespace ttlsim {

/// Sets a duration that is twice the run's, and `delay` more.
Assignment longer_duration(const Result& result, Duration delay = {});

enum class CutShort : bool { stays, runs_on_too };

/// run_on() for cells of one run each, side by side. A cell that is run on gets the longer run, and its duration among
/// its settings.
void run_cells_on(std::span<Cell> cells, const Document& base, Rounds& rounds, CutShort cut_short = CutShort::stays);

}  // namespace ttlsim
