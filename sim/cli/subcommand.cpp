#include "cli/subcommand.hpp"

#include <fmt/format.h>

#include "core/units.hpp"

namespace ttlsim {

#define TTLSIM_SUBCOMMAND(describe) Subcommand describe();
#include "subcommands.inc"
#undef TTLSIM_SUBCOMMAND

std::span<const Subcommand> subcommands() {
    static const std::vector<Subcommand> table{
#define TTLSIM_SUBCOMMAND(describe) describe(),
#include "subcommands.inc"
#undef TTLSIM_SUBCOMMAND
    };
    return table;
}

std::vector<std::string> Arguments::all(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
    std::vector<std::string> values = all(option);
    if (values.empty()) return std::nullopt;
    return std::move(values.front());
}

std::string Arguments::required(std::string_view option) const {
    if (!has(option)) throw InputError(fmt::format("--{} is required", option));
    return *text(option);
}

std::optional<std::uint64_t> Arguments::whole(std::string_view option, std::uint64_t low, std::uint64_t high) const {
    return parse(option, [&](std::string_view given) { return parse_whole(given, low, high); });
}

void Arguments::fail(std::string_view option, std::string_view cause) {
    throw InputError(fmt::format("--{}: {}", option, cause));
}

}  // namespace ttlsim
