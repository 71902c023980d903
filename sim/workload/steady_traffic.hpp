#pragma once

#include <span>
#include <vector>

#include "workload/spec.hpp"
#include "workload/zipf.hpp"

namespace ttlsim {

/// What one key gets in a second.
struct KeyRates {
    double reads = 0;
    double writes = 0;
    double renewals = 0;  ///< the writes that give it a new TTL by its group's rule

    void add(KeyRates more, double times) {
        *this = {reads + more.reads * times, writes + more.writes * times, renewals + more.renewals * times};
    }
};

/// The traffic that a group had before the run began: that of the clients which pick its keys at random and at a rate,
/// from the start and without end.
class SteadyTraffic {
public:
    SteadyTraffic(const GroupSpec& group, std::span<const ClientSpec* const> clients);

    [[nodiscard]] bool exists() const { return !rates_.empty(); }

    /// Of a group with a count. The indices of the preloaded keys come first: where only some are, those are drawn from
    /// each rank as a cache that has been running would hold them.
    [[nodiscard]] std::span<const RankBand> bands() const { return bands_; }

    [[nodiscard]] KeyRates of(std::uint64_t index) const {
        if (rates_.size() <= 1) return exists() ? rates_.front() : KeyRates{};
        const auto next = std::ranges::upper_bound(bands_, index, {}, &RankBand::first_index);
        return rates_[static_cast<std::size_t>(next - bands_.begin()) - 1];
    }

private:
    void add(KeyRates sent, double exponent, const Ranks& ranks);
    void put_first(std::uint64_t present, double ttl_s);

    std::vector<RankBand> bands_;
    std::vector<KeyRates> rates_;  ///< by band
};

}  // namespace ttlsim
