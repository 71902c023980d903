#include "keyspace/database.hpp"

namespace ttlsim {

Database::Database(DbIndex index, std::size_t slots, const Preload* preload, StoreOptions options,
                   TableContext& context)
    : index_(index),
      slots_(slots),
      slot_width_((end_position / slots) >> 32U << 32U),
      lightness_(context.lightness),
      store_(preload, options),
      main_(slots, slots > 1 ? context.rules.statistics_bytes : 0, context),
      expires_(slots, 0, context) {
    if (preload != nullptr && slots > 1) count_preloaded_by_slot(*preload);
}

void Database::count_preloaded_by_slot(const Preload& preload) {
    std::vector<TableLoad> loads(slots_);
    std::vector<PreloadedKey> listed;
    for (std::size_t shard = 0; shard < std::size_t{1} << preload.shard_bits(); ++shard) {
        preload.list(shard, listed);
        for (const PreloadedKey& key : listed)
            loads[slot_of(key.position)].add(1, lightness_of(key.shape), key.deadline != no_deadline);
    }
    for (Slot slot = 0; slot < slots_; ++slot) this->preload(slot, loads[slot]);
}

}  // namespace ttlsim
