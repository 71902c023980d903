#include "study/horizon.hpp"

#include <nlohmann/json.hpp>

namespace ttlsim {

Assignment longer_duration(const Result& result, Duration delay) {
    return {"duration", spell_duration(2 * result.scenario.duration.value() + delay)};
}

void run_cells_on(std::span<Cell> cells, const Document& base, Rounds& rounds, CutShort cut_short) {
    for (int count = 0; count < most_sequels; ++count) {
        std::vector<Cell> longer;
        std::vector<Cell*> owners;
        for (Cell& cell : cells) {
            const Result& last = cell.runs.front();
            const std::optional<Duration> duration = next_duration(last);
            if (!duration && (count > 0 || cut_short == CutShort::stays || !last.cut_short)) continue;
            const Assignment length =
                duration ? Assignment{"duration", spell_duration(*duration)} : longer_duration(last);
            std::vector<Assignment> settings = overridden(cell.settings, {length});
            if (base.json().contains("sample_every")) settings = overridden(settings, {{"sample_every", "null"}});
            if (const auto one_in = lengthened(last.scenario, parse_duration(length.value)).one_in;
                one_in != last.scenario.one_in) {
                settings = overridden(settings, {{"one_in", std::to_string(*one_in)}});
            }
            longer.push_back(plan_cell(base, settings));
            longer.back().runs.front().scenario.expect = last.scenario.expect;
            owners.push_back(&cell);
        }
        rounds.run(longer);
        for (std::size_t index = 0; index < longer.size(); ++index) *owners[index] = std::move(longer[index]);
    }
}

}  // namespace ttlsim
