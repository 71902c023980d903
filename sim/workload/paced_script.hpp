#pragma once

#include "workload/pacer.hpp"
#include "workload/script.hpp"

namespace ttlsim {

/// A script that a scenario describes, rather than a trace: it sends batches as its Pacer allows, in rounds.
class PacedScript : public Script {
public:
    [[nodiscard]] Instant due() const final { return pacer_.due(); }
    void answered(std::span<const Reply> /*replies*/, Instant now) override { pacer_.answered(now); }
    [[nodiscard]] std::vector<std::string> warnings() const final;

protected:
    /// `pass` is the length of a round that the spec gives no limit, if such a round ends.
    PacedScript(const ClientSpec& spec, std::optional<std::uint64_t> pass, std::uint64_t seed)
        : spec_(spec), pacer_(spec, seed), round_(spec.limit.value_or(pass.value_or(UINT64_MAX))) {}

    [[nodiscard]] const ClientSpec& spec() const { return spec_; }

    /// How many commands go out now. take() calls this once.
    std::size_t start_batch() {
        const std::size_t commands = std::min<std::uint64_t>(spec_.pipeline, round_ - sent_);
        pacer_.sent(commands);
        if ((sent_ += commands) == round_) end_round();
        return commands;
    }

    void end_round() {
        sent_ = 0;
        pacer_.end_round();
    }

private:
    const ClientSpec& spec_;
    Pacer pacer_;
    std::uint64_t round_;
    std::uint64_t sent_ = 0;  ///< in this round
};

}  // namespace ttlsim
