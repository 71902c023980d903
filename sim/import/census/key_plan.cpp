#include "import/census/key_plan.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "scenario/limits.hpp"
#include "scenario/vocabulary.hpp"
#include "workload/sizes.hpp"

namespace ttlsim {

void PlannedGroup::resize(double factor) {
    if (!bytes_per_key) return;
    ttlsim::resize(*bytes_per_key, [&](Bytes size) {
        return std::llround(std::clamp(static_cast<double>(size) * factor, 1.0, double{limits::bytes_per_key}));
    });
    mean_bytes *= factor;
}

std::size_t KeyPlan::add(GroupSpec group) {
    groups.push_back({std::move(group)});
    return groups.size() - 1;
}

void KeyPlan::settle_names(bool has_writers) {
    std::map<std::string, PlannedGroup*> mains;
    const auto rank = [](const PlannedGroup& group) { return std::pair(group.role, group.bytes()); };
    for (PlannedGroup& group : groups) {
        if (!has_writers || !group.kind || group.role == PlannedGroup::Role::cliff) continue;
        PlannedGroup*& main = mains[group_name(*group.kind)];
        if (main == nullptr || rank(group) > rank(*main)) main = &group;
    }
    for (PlannedGroup& group : groups) {
        const auto main = mains.find(group_name(group.kind.value_or("")));
        if (!group.kind || main == mains.end() || !group.ttl.empty() || group.role != PlannedGroup::Role::at_rest)
            continue;
        const bool is_alike =
            group.db == main->second->db && group.type == main->second->type && !group.name.ends_with("-huge");
        if (is_alike || group.name == main->first) group.name = main->first + "-no-ttl";
    }
    for (const auto& [name, main] : mains) main->name = name;

    std::set<std::string> taken;
    for (PlannedGroup& group : groups) {
        const std::string wanted = group.name;
        for (int number = 2; !taken.insert(group.name).second; ++number)
            group.name = fmt::format("{}-{}", wanted, number);
        if (!group.key_bytes) group.prefix = group.name + ":";
    }
}

std::string group_name(std::string_view kind, DbIndex db, ValueType type) {
    std::string name(kind);
    std::ranges::replace_if(
        name, [](unsigned char byte) { return std::isalnum(byte) == 0; }, '_');
    boost::trim_if(name, [](char byte) { return byte == '_'; });
    if (name.empty()) name = "other";
    if (db != 0) name += fmt::format("-db{}", db);
    if (type != ValueType::string) name += fmt::format("-{}", vocabulary::types.at(static_cast<std::size_t>(type)));
    return name;
}

std::vector<DeadlineSpan> rank_cliffs(std::vector<DeadlineSpan> spans) {
    constexpr Millis widest = std::chrono::minutes{1};
    const auto is_point = [](const DeadlineSpan& span) { return span.first == span.last; };
    std::ranges::stable_sort(spans, {},
                             [&](const DeadlineSpan& span) { return std::pair(is_point(span), span.first); });
    std::vector<DeadlineSpan> cliffs;
    for (const DeadlineSpan& span : spans) {
        if (span.last - span.first > widest || span.first == DeadlineSketch::horizon) continue;
        // Points join on their millisecond, and stretches where they meet.
        const bool joins = !cliffs.empty() && is_point(cliffs.back()) == is_point(span) &&
                           span.first <= cliffs.back().last + (is_point(span) ? Millis{0} : Millis{100});
        if (joins) {
            cliffs.back().absorb(span);
        } else {
            cliffs.push_back(span);
        }
    }
    std::erase_if(cliffs,
                  [&](const DeadlineSpan& cliff) { return cliff.keys < 2 || cliff.last - cliff.first > widest; });
    std::ranges::stable_sort(cliffs, std::greater{}, &DeadlineSpan::bytes);
    return cliffs;
}

}  // namespace ttlsim
