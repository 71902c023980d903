#pragma once

#include "core/random.hpp"
#include "workload/script.hpp"
#include "workload/trace/trace_reader.hpp"

namespace ttlsim {

/// Leaves of a trace the keys of one shard or one sample. Of the commands that name no key, a sample gets its share.
class KeyFilter {
public:
    KeyFilter(const TraceSpec& trace, std::uint64_t seed)
        : keys_(trace.keys), one_in_(trace.one_in), salt_(scramble(seed)) {}

    void apply(TraceChunk& chunk);

    [[nodiscard]] Script::Shortfall shortfall() const { return shortfall_; }

private:
    KeyRange keys_;
    std::uint32_t one_in_;
    std::uint64_t salt_;
    std::uint64_t keyless_ = 0;
    Script::Shortfall shortfall_;
};

}  // namespace ttlsim
