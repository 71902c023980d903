#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <tsl/robin_map.h>

#include "command/detail.hpp"
#include "core/prefetch.hpp"

namespace ttlsim {

/// Members by rising order, which can also be found by name. They lie in short runs, so a change moves few of them.
class MemberList {
public:
    /// Valid until the next change.
    struct Spot {
        std::size_t run = 0;
        std::size_t at = 0;

        bool operator==(const Spot&) const = default;
    };

    [[nodiscard]] const Member& operator[](Spot spot) const { return runs_[spot.run][spot.at]; }
    /// For a change that leaves its order and its name alone.
    [[nodiscard]] Member& operator[](Spot spot) { return runs_[spot.run][spot.at]; }

    [[nodiscard]] static Spot begin() { return {}; }
    [[nodiscard]] Spot end() const { return {runs_.size(), 0}; }
    [[nodiscard]] Spot next(Spot spot) const {
        return spot.at + 1 < runs_[spot.run].size() ? Spot{spot.run, spot.at + 1} : Spot{spot.run + 1, 0};
    }
    [[nodiscard]] Spot previous(Spot spot) const {
        return spot.at > 0 ? Spot{spot.run, spot.at - 1} : Spot{spot.run - 1, runs_[spot.run - 1].size() - 1};
    }

    [[nodiscard]] std::optional<Spot> find(std::int64_t name) const;
    /// The first member that does not come before one with this order and name.
    [[nodiscard]] Spot lower_bound(double order, std::int64_t name = INT64_MIN) const;

    void insert(const Member& member);
    /// Returns the spot of the member that followed it.
    Spot erase(Spot spot);

    /// What a command on this name will read: its member, and both ends.
    void list_reads(std::int64_t name, Prefetches& lines) const;

private:
    using Run = std::vector<Member>;
    struct Spread {
        std::size_t operator()(std::int64_t name) const { return scramble(static_cast<std::uint64_t>(name)); }
    };
    using Index = tsl::robin_map<std::int64_t, double, Spread>;

    static constexpr std::size_t most_searched = 32;
    static char tag_of(std::int64_t name) {
        return static_cast<char>((static_cast<std::uint64_t>(name) * 0x9e3779b97f4a7c15U) >> 56U);
    }
    /// Of the members that may have the name, the first from `at` on; npos if there is none.
    [[nodiscard]] std::size_t next_tagged(std::int64_t name, std::size_t at) const {
        return std::string_view(tags_.data(), runs_.front().size()).find(tag_of(name), at);
    }
    void make_index();

    boost::container::small_vector<Run, 1> runs_;  ///< none is empty
    std::unique_ptr<Index> orders_;                ///< by name, once there are too many to search
    std::array<char, most_searched> tags_{};  ///< until then, a byte of each name, so that a search reads few members
};

}  // namespace ttlsim
