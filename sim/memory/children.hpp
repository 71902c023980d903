#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/units.hpp"

namespace ttlsim {

/// The pages that the server has left to a child since the fork, in bytes.
struct TakenPages {
    Bytes copied = 0;    ///< shared pages that were written
    Bytes orphaned = 0;  ///< shared pages of slabs that have emptied
    /// Either, but inside one block: the child gives such a page back once it has saved that block.
    Bytes lent = 0;
};

/// The children that share a heap's pages. Each fork begins an era, and each page bears the era of its last write. So a
/// page is shared with exactly the children of later eras, and a fork touches no page.
class Children {
public:
    using Era = std::uint32_t;

    [[nodiscard]] Era era() const { return era_; }
    [[nodiscard]] bool any() const { return !living_.empty(); }

    Era fork() { return living_.emplace_back(Child{++era_}).born; }
    void end(Era child) { living_.erase(find(child)); }
    [[nodiscard]] const TakenPages& taken_by(Era child) const { return find(child)->taken; }

    /// The server leaves a page that it last wrote in the era `written`.
    void leave(Era written, Bytes bytes, Bytes TakenPages::*tally) {
        for (auto child = living_.rbegin(); child != living_.rend() && child->born > written; ++child)
            child->taken.*tally += bytes;
    }

private:
    struct Child {
        Era born;
        TakenPages taken{};
    };

    [[nodiscard]] std::vector<Child>::const_iterator find(Era child) const {
        return std::ranges::find(living_, child, &Child::born);
    }

    std::vector<Child> living_;  ///< the oldest first
    Era era_ = 0;
};

}  // namespace ttlsim
