#pragma once

#include <cstdint>
#include <vector>

#include <boost/circular_buffer.hpp>

#include "command/request.hpp"

namespace ttlsim {

/// A client's connections, each of which carries one batch at a time.
///
/// The model hands a client its replies ahead of their arrival, so an idle connection may be free only from some later
/// instant. Connections are alike: the one used last goes first, which keeps few of them in the processor's cache.
class ConnectionPool {
public:
    struct Connection {
        std::span<const Request> in_flight;
        std::vector<Request> own_batch;  ///< for requests that no script keeps
        Instant due{};                   ///< of the batch
        bool from_script = false;
    };

    explicit ConnectionPool(std::uint32_t size) : connections_(size), free_from_(size, run_start) {
        while (size != 0) idle_.push_back(--size);
    }

    [[nodiscard]] std::size_t size() const { return connections_.size(); }
    [[nodiscard]] bool awaits_replies() const { return !free_from_.full(); }
    /// From when a connection is free; `never` while all await replies.
    [[nodiscard]] Instant free_from() const { return free_from_.empty() ? never : free_from_.front(); }

    Connection& operator[](std::uint32_t index) { return connections_[index]; }

    std::uint32_t acquire() {
        const std::uint32_t index = idle_.back();
        idle_.pop_back();
        free_from_.pop_front();
        return index;
    }

    /// In order of time.
    void release(std::uint32_t index, Instant free_from) {
        idle_.push_back(index);
        free_from_.push_back(free_from);
    }

private:
    std::vector<Connection> connections_;
    std::vector<std::uint32_t> idle_;
    boost::circular_buffer<Instant> free_from_;
};

}  // namespace ttlsim
