#pragma once

#include <algorithm>

#include "core/stretches.hpp"
#include "run/result.hpp"

// Working on all the figures of results at once, by their rows.
namespace ttlsim {

/// Calls visit(field, of) for each figure of the summary, the groups and the clients. of(result) is that figure in any
/// result of the same scenario.
template <typename Owner, typename Visit>
void for_each_figure(const Owner& like, const Visit& visit) {
    for (const auto& field : summary_fields()) {
        visit(
            field, [&](auto& result) -> auto& { return result.summary.*field.member; });
    }
    for (std::size_t group = 0; group < like.keys.size(); ++group) {
        for (const auto& field : group_fields()) {
            visit(
                field, [&](auto& result) -> auto& { return result.keys[group].*field.member; });
        }
    }
    for (std::size_t client = 0; client < like.clients.size(); ++client) {
        for (const auto& field : client_fields()) {
            visit(
                field, [&](auto& result) -> auto& { return result.clients[client].*field.member; });
        }
    }
}

inline std::vector<Window> windows_of(const Stretches& stretches) {
    std::vector<Window> windows;
    for (const auto& [from, to] : stretches.all()) windows.push_back({to_seconds(from), to_seconds(to)});
    return windows;
}

/// A column's last value at or before `t_s`.
inline double value_at(const Series& series, const Series::Column& column, double t_s) {
    return *(column.begin() + (std::ranges::upper_bound(series.t_s, t_s) - series.t_s.begin()) - 1);
}

}  // namespace ttlsim
