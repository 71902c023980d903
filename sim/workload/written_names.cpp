#include "workload/written_names.hpp"

#include <algorithm>

#include "workload/round.hpp"

namespace ttlsim {

WrittenNames::WrittenNames(const GroupSpec& group, std::size_t index, const std::vector<ClientSpec>& clients) {
    for (const ClientSpec& client : clients) {
        if (client.group != index) continue;
        const Round round(client.send, &group);
        for (const Round::Step& step : round.steps()) {
            if (step.action.op != Op::put || !step.is_on_picked_key()) continue;
            const std::vector<std::string>& words = step.detail.spelling.words;
            for (std::size_t at = 0; at < step.detail.atoms.size(); at += 2) {
                const Atom name = step.detail.atoms[at];
                if (name.is_drawn()) drawn = name;
                const auto word =
                    std::ranges::find(words, name.id, [](const std::string& one) { return Atom::of(one).id; });
                if (name.is_literal() && word != words.end() && std::ranges::count(spelt_out, *word) == 0)
                    spelt_out.push_back(*word);
            }
        }
    }
}

}  // namespace ttlsim
