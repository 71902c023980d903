#include "command/table.hpp"

#include <unordered_map>

#include "command/rows/rows.hpp"
#include "core/text.hpp"

namespace ttlsim {

void Command::parse(Words arguments, Call& call) const {
    call.name = name;
    call.arguments = arguments;
    call.actions.clear();
    call.details.clear();
    call.answer = answer;
    call.time_word = call.comparison = {};
    call.returns_old_value = false;
    if (arguments.size() < fewest_arguments || arguments.size() > most_arguments) call.refuse_count();
    translate(call);
    for (Detail& detail : call.details) {
        constexpr std::int64_t framing = 7;
        detail.command = static_cast<std::uint16_t>(this - command_table().data());
        for (const Atom& atom : detail.atoms) detail.wire_bytes += static_cast<std::uint32_t>(framing + atom.length);
    }
}

std::span<const Command> command_table() {
    static const std::vector<Command> table = [] {
        std::vector<Command> all;
        for (const auto part : {rows::strings(), rows::keys(), rows::hashes(), rows::sets(), rows::sorted_sets(),
                                rows::lists(), rows::streams(), rows::server()}) {
            all.insert(all.end(), part.begin(), part.end());
        }
        return all;
    }();
    return table;
}

const Command* find_command(std::string_view name, Dialect dialect) {
    static const auto by_name = [] {
        std::unordered_map<std::string_view, const Command*> index;
        for (const Command& command : command_table()) index.emplace(command.name, &command);
        return index;
    }();
    const auto found = by_name.find(lower_case(name));
    return found != by_name.end() && dialect.has(found->second->since) ? found->second : nullptr;
}

}  // namespace ttlsim
