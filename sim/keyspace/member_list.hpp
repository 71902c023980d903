#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <tsl/robin_map.h>

#include "command/detail.hpp"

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

    /// What a lookup reads first.
    [[nodiscard]] const void* front() const { return runs_.empty() ? nullptr : runs_.front().data(); }

private:
    using Run = std::vector<Member>;
    struct Spread {
        std::size_t operator()(std::int64_t name) const { return scramble(static_cast<std::uint64_t>(name)); }
    };
    using Index = tsl::robin_map<std::int64_t, double, Spread>;

    void make_index();

    boost::container::small_vector<Run, 1> runs_;  ///< none is empty
    std::unique_ptr<Index> orders_;                ///< by name, once there are too many to search
};

}  // namespace ttlsim
