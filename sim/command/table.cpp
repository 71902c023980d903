#include "command/table.hpp"

#include <unordered_map>

#include "command/rows/rows.hpp"
#include "io/text.hpp"

namespace ttlsim {

void Command::parse(Words arguments, Call& call) const {
    call = {call.dialect, call.unix_time, name, arguments, std::move(call.actions)};
    call.actions.clear();
    if (arguments.size() < fewest_arguments || arguments.size() > most_arguments) call.refuse_count();
    translate(call);
}

std::span<const Command> command_table() {
    static const std::vector<Command> table = [] {
        std::vector<Command> all;
        for (const auto part : {rows::strings(), rows::keys(), rows::server()}) {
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
