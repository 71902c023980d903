#pragma once

#include "workload/key_group.hpp"
#include "workload/paced_script.hpp"

// Clients that name no key.
namespace ttlsim {

/// Sends INFO, DBSIZE or PING over and over.
class MonitorScript final : public PacedScript {
public:
    MonitorScript(const ClientSpec& spec, Op op, DbIndex db, std::uint64_t seed)
        : PacedScript(spec, std::nullopt, seed), requests_(spec.pipeline, {.db = db, .op = op}) {}

    Batch take(Instant /*now*/) override { return Batch(std::span(requests_).first(start_batch())); }

private:
    std::vector<Request> requests_;
};

/// Follows a SCAN cursor. When that wraps it starts over, at once or in its next round.
class ScanScript final : public PacedScript {
public:
    /// With a group, it scans that group's database and matches only its keys.
    ScanScript(const ClientSpec& spec, const KeyGroup* group, std::uint64_t seed)
        : PacedScript(spec, std::nullopt, seed), request_{.index = spec.scan_count, .op = Op::scan} {
        if (group == nullptr) return;
        request_.db = group->spec().db;
        request_.shape = group->shape(0);
        request_.only_if.in_group = true;
    }

    Batch take(Instant /*now*/) override {
        start_batch();
        return Batch({&request_, 1});
    }

    void answered(std::span<const Reply> replies, Instant now) override {
        request_.key = static_cast<Position>(replies.front().value);
        if (request_.key == 0 && spec().repeat && !spec().limit) end_round();
        PacedScript::answered(replies, now);
    }

private:
    Request request_;
};

}  // namespace ttlsim
