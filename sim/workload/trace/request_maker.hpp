#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "core/random.hpp"
#include "workload/spec.hpp"
#include "workload/trace/format.hpp"

namespace ttlsim {

/// Turns a trace's commands into requests, with the client's what-ifs applied.
///
/// It numbers shapes on its own, from 0 in the order that it first meets them. With `refill`, a GET carries the shape
/// and the TTL of the SET that would follow a miss.
class RequestMaker {
public:
    RequestMaker(const ClientSpec& spec, GroupId group, std::uint64_t seed);

    /// Fills a new `request` where it lies. `origin` is the time on the trace's clock at which the client starts, and
    /// `time` is the command's.
    void make(Request& request, const Action& action, DbIndex db, Duration origin, Duration time);

    /// The shapes that have been numbered since the last call.
    std::vector<Shape> take_new_shapes();

private:
    struct Write {
        Bytes value_bytes = 0;
        Millis ttl{};
    };

    struct KnownShape {
        std::uint64_t sizes = UINT64_MAX;
        ShapeId id = 0;
    };

    ShapeId shape_of(ValueType type, Bytes key_bytes, Bytes value_bytes, bool is_built);
    ShapeId number_shape(const Shape& shape);
    [[nodiscard]] Millis adjusted(Millis ttl) const;

    TraceSpec trace_;
    Deadline start_;
    bool refills_;
    GroupId group_;
    std::uint64_t seed_;
    Random jitter_;
    std::uint64_t made_ = 0;
    std::unordered_map<std::uint64_t, ShapeId> shape_ids_;
    std::array<KnownShape, 4096> recent_shapes_;  ///< by a hash of their exact sizes
    std::vector<Shape> new_shapes_;
    /// By key length, which tells families of keys apart without a record for each key.
    std::array<std::optional<Write>, 256> last_write_like_;
    Write last_write_;
};

}  // namespace ttlsim
