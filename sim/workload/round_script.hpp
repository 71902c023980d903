#pragma once

#include <memory>

#include "workload/key_group.hpp"
#include "workload/round.hpp"
#include "workload/script.hpp"

namespace ttlsim {

/// Sends the rounds of a `send`. Another script says when, and on which keys: each of its requests becomes a round.
class RoundScript final : public Script {
public:
    /// `group` is null if the commands name no key.
    RoundScript(const ClientSpec& spec, const KeyGroup* group, std::unique_ptr<Script> picker, Shapes& shapes,
                std::uint64_t seed);

    [[nodiscard]] Instant due() const override { return picker_->due(); }
    Batch take(Instant now) override;
    void answered(std::span<const Reply> replies, Instant now) override { picker_->answered(replies, now); }
    [[nodiscard]] Request refill(const Request& get, Instant now) override;
    [[nodiscard]] bool is_behind() const override { return picker_->is_behind(); }
    [[nodiscard]] std::vector<std::string> warnings() const override { return picker_->warnings(); }

private:
    /// A step's request, but for what differs from round to round.
    struct Pattern {
        Request request;
        Position key_mask = 0;  ///< all of the picked key's position, or none; the request's key is added without carry
        ShapeId name_lengths = 1;
        bool takes_groups_value = false;
        const TtlDrawer* own_ttls = nullptr;
        Millis ttl_unit{};  ///< 0 unless the TTL is drawn
        Millis least_ttl{1};
    };

    Pattern pattern_of(const Round::Step& step, Shapes& shapes, std::uint64_t seed) const;
    void draw_ttl(Request& request, const Pattern& pattern, const Request& picked, Instant now);

    const ClientSpec& spec_;
    const KeyGroup* group_;
    std::unique_ptr<Script> picker_;
    Round round_;
    std::optional<TtlDrawer> field_ttls_;
    std::vector<Pattern> patterns_;
    Random random_;
    std::uint32_t serial_;
    std::vector<Request> requests_;
};

}  // namespace ttlsim
