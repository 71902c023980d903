#pragma once

#include <vector>

#include "workload/key_group.hpp"

namespace ttlsim {

/// The preloaded groups of one database, which share one placement.
class PreloadedDatabase final : public Preload {
public:
    PreloadedDatabase(DbIndex db, const Placement& placement) : db_(db), placement_(placement) {}

    /// In order of first serial. The group must outlive this.
    void add(const KeyGroup& group);

    [[nodiscard]] const Placement& placement() const { return placement_; }
    /// The serials that the groups so far have taken.
    [[nodiscard]] std::uint64_t serials() const { return ends_.empty() ? 0 : ends_.back(); }

    [[nodiscard]] DbIndex db() const override { return db_; }
    [[nodiscard]] int shard_bits() const override { return placement_.shard_bits(); }
    void list(std::size_t shard, std::vector<PreloadedKey>& keys) const override;
    [[nodiscard]] std::optional<PreloadedKey> find(Position position) const override;
    void visit_one_in(std::int64_t one_in, const Visit& visit) const override;
    [[nodiscard]] std::vector<bool> shards_with_ttls() const override;
    [[nodiscard]] double turned_over() const override;
    void census(const Tally& tally) const override;

private:
    [[nodiscard]] const KeyGroup& group_of(std::uint64_t serial) const;

    DbIndex db_;
    Placement placement_;
    std::vector<const KeyGroup*> groups_;
    std::vector<std::uint64_t> ends_;  ///< of each group's serials
};

}  // namespace ttlsim
