#include "keyspace/collections/member_list.hpp"

#include <algorithm>

namespace ttlsim {
namespace {

constexpr std::size_t longest_run = 64;

}  // namespace

std::optional<MemberList::Spot> MemberList::find(std::int64_t name) const {
    if (runs_.empty()) return std::nullopt;
    const Run& last = runs_.back();
    const auto is_it = [&](std::size_t at) { return last[at].name.id == name && last[at].named; };
    if (!orders_) {
        for (std::size_t at = next_tagged(name, 0); at != std::string_view::npos; at = next_tagged(name, at + 1)) {
            if (is_it(at)) return Spot{0, at};
        }
        return std::nullopt;
    }
    // The newest member is often the one that the next command names.
    if (is_it(last.size() - 1)) return Spot{runs_.size() - 1, last.size() - 1};
    const auto found = orders_->find(name);
    if (found == orders_->end()) return std::nullopt;
    return lower_bound(found->second, name);
}

void MemberList::list_reads(std::int64_t name, Prefetches& lines) const {
    if (runs_.empty()) return;
    const Run& last = runs_.back();
    lines.add(runs_.front().data());
    lines.add(&last.back().order);
    lines.add(&last.back() + 1);
    if (const std::size_t at = orders_ ? std::string_view::npos : next_tagged(name, 0); at < last.size()) {
        lines.add(&last[at]);
        lines.add(&last[at].named);
    }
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
    const std::size_t at = spot != end() ? spot.at : runs_.empty() ? 0 : runs_.front().size();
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
    } else {
        std::shift_right(tags_.begin() + static_cast<std::ptrdiff_t>(at), tags_.end(), 1);
        tags_.at(at) = tag_of(member.name.id);
    }
}

MemberList::Spot MemberList::erase(Spot spot) {
    Run& run = runs_[spot.run];
    if (orders_ && run[spot.at].named) orders_->erase(run[spot.at].name.id);
    if (!orders_) std::shift_left(tags_.begin() + static_cast<std::ptrdiff_t>(spot.at), tags_.end(), 1);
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
