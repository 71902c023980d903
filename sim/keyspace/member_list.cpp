#include "keyspace/member_list.hpp"

#include <algorithm>

namespace ttlsim {
namespace {

constexpr std::size_t longest_run = 64;
constexpr std::size_t most_searched = 24;

}  // namespace

std::optional<MemberList::Spot> MemberList::find(std::int64_t name) const {
    if (runs_.empty()) return std::nullopt;
    // The newest member is often the one that the next command names.
    const Run& last = runs_.back();
    for (std::size_t at = last.size(), first = orders_ ? at - 1 : 0; at-- > first;) {
        if (last[at].name.id == name && last[at].named) return Spot{runs_.size() - 1, at};
    }
    if (!orders_) return std::nullopt;
    const auto found = orders_->find(name);
    if (found == orders_->end()) return std::nullopt;
    return lower_bound(found->second, name);
}

MemberList::Spot MemberList::lower_bound(double order, std::int64_t name) const {
    const auto is_before = [&](const Member& member) {
        return member.order < order || (member.order == order && member.name.id < name);
    };
    if (runs_.empty() || is_before(runs_.back().back())) return end();
    if (!is_before(runs_.front().front())) return begin();
    const auto run =
        std::partition_point(runs_.begin(), runs_.end() - 1, [&](const Run& one) { return is_before(one.back()); });
    return {static_cast<std::size_t>(run - runs_.begin()),
            static_cast<std::size_t>(std::ranges::partition_point(*run, is_before) - run->begin())};
}

void MemberList::insert(const Member& member) {
    const Spot spot = lower_bound(member.order, member.name.id);
    if (spot != end()) {
        Run& run = runs_[spot.run];
        run.insert(run.begin() + static_cast<std::ptrdiff_t>(spot.at), member);
        if (run.size() > longest_run) {
            Run upper(run.begin() + longest_run / 2, run.end());
            run.resize(longest_run / 2);
            runs_.insert(runs_.begin() + static_cast<std::ptrdiff_t>(spot.run) + 1, std::move(upper));
        }
    } else {
        if (runs_.empty() || runs_.back().size() >= longest_run) {
            const std::size_t room = runs_.empty() ? 3 : longest_run;
            runs_.emplace_back().reserve(room);
        }
        runs_.back().push_back(member);
    }
    if (orders_) {
        if (member.named) orders_->emplace(member.name.id, member.order);
    } else if (runs_.front().size() > most_searched) {
        make_index();
    }
}

MemberList::Spot MemberList::erase(Spot spot) {
    Run& run = runs_[spot.run];
    if (orders_ && run[spot.at].named) orders_->erase(run[spot.at].name.id);
    run.erase(run.begin() + static_cast<std::ptrdiff_t>(spot.at));
    if (spot.at < run.size()) return spot;
    if (!run.empty()) return {spot.run + 1, 0};
    runs_.erase(runs_.begin() + static_cast<std::ptrdiff_t>(spot.run));
    return spot;
}

void MemberList::make_index() {
    orders_ = std::make_unique<Index>();
    for (const Member& member : runs_.front()) {
        if (member.named) orders_->emplace(member.name.id, member.order);
    }
}

}  // namespace ttlsim
