#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "command/call.hpp"
#include "server/console.hpp"

namespace ttlsim {

/// The model's server, with the names, values and calendar that it does without. The model alone decides whether a
/// key exists: a note kept here is read only once the model has found its key.
class NamedServer {
public:
    using NameFilter = std::function<bool(std::string_view)>;

    struct Page {
        std::uint64_t cursor = 0;
        std::vector<std::string> names;
    };

    /// `start` is the Unix time at which the virtual clock starts.
    NamedServer(const Settings& settings, const Machine& machine, std::uint64_t seed, Millis start);

    /// GET, or GETEX.
    std::optional<std::string> get(std::string_view name, TtlChange ttl = {});
    /// The value as a write finds it: refused when out of memory, and no hit or miss.
    std::optional<std::string> get_to_change(std::string_view name);
    /// False if a condition forbade it. Like get_to_change(), throws ErrorReply when out of memory.
    bool set(std::string_view name, std::string_view value, TtlChange ttl, Conditions only_if = {});
    /// The EXPIRE family, or PERSIST. False if nothing changed.
    bool expire(std::string_view name, TtlChange ttl, Conditions only_if = {});
    /// EXISTS, DEL or UNLINK: whether it found the key.
    bool finds(Op op, std::string_view name);
    /// As PTTL: -2 for a missing key, and -1 for one without a TTL.
    std::int64_t pttl(std::string_view name);
    /// As PEXPIRETIME.
    std::int64_t pexpiretime(std::string_view name);

    /// SCAN or KEYS. A key that `matches` rejects is neither listed nor expired.
    Page list(const Action& action, const NameFilter& matches);
    std::optional<std::string> random_key();
    std::int64_t dbsize();
    void select(DbIndex db) { db_ = db; }

    [[nodiscard]] DbIndex db() const { return db_; }
    [[nodiscard]] Duration uptime() const { return console_.now() - run_start; }
    [[nodiscard]] Millis unix_time() const { return start_ + std::chrono::floor<Millis>(uptime()); }
    [[nodiscard]] const Version& version() const { return *console_.settings().version; }
    [[nodiscard]] Console& console() { return console_; }

private:
    struct Note {
        std::string name;
        std::string value;
        Millis deadline{};  ///< in Unix time; exact, even if it is later than the model can hold
    };

    [[nodiscard]] Request request(Op op, std::string_view name, std::string_view value = {}, TtlChange ttl = {});
    [[nodiscard]] Note& note(Position key) { return notes_[{db_, key}]; }
    void note_deadline(Position key, TtlChange ttl);
    [[nodiscard]] Millis deadline_of(TtlChange ttl) const;
    [[nodiscard]] bool is_beyond_model(Millis deadline) const;

    Shapes shapes_;
    std::map<std::tuple<std::size_t, std::size_t, ValueType>, ShapeId> shape_ids_;
    Console console_;
    std::uint64_t seed_;
    Millis start_;
    DbIndex db_ = 0;
    std::map<std::pair<DbIndex, Position>, Note> notes_;
};

}  // namespace ttlsim
