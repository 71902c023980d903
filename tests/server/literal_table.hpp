#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace ttlsim::literal {

/// A chained hash table with real buckets, which moves them one at a time when it resizes, by the rules of Redis 7.4.
/// A key is its own hash.
class Table {
public:
    using Key = std::uint64_t;

    /// The work that rehashing has done, for the caller to charge and reset.
    struct Moved {
        double keys = 0;
        double buckets = 0;
    } moved;

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t buckets() const { return old_.size() + current_.size(); }
    [[nodiscard]] bool rehashing() const { return !old_.empty(); }
    [[nodiscard]] bool shrinking() const { return old_.size() > current_.size(); }

    void insert(Key key) {
        if (current_.empty()) current_.resize(4);
        if (!rehashing() && size_ >= current_.size()) resize(size_ + 1);
        bucket(current_, key).push_back(key);
        ++size_;
    }

    void erase(Key key) {
        if (rehashing()) std::erase(bucket(old_, key), key);
        std::erase(bucket(current_, key), key);
        --size_;
        shrink_if_due();
    }

    void shrink_if_due() {
        if (!rehashing() && current_.size() > 4 && 8 * size_ <= current_.size()) resize(size_);
    }

    /// The step of a lookup: the key's own bucket if that is still there, or else the next.
    void step_for(Key key) {
        if (!rehashing()) return;
        if (bucket(old_, key).empty()) return step();
        move(bucket(old_, key));
    }

    void step() {
        for (int empty = 0; rehashing() && empty < 10; ++empty) {
            if (next_ == old_.size()) return old_.clear();
            Bucket& next = old_[next_++];
            ++moved.buckets;
            if (!next.empty()) return move(next);
        }
    }

    /// One step of SCAN: appends the keys at the cursor, counts the buckets, and returns the next cursor.
    std::uint64_t scan(std::uint64_t cursor, std::vector<Key>& keys, double& visited) const {
        const std::size_t small = rehashing() ? std::min(old_.size(), current_.size()) : current_.size();
        cursor %= small;
        for (const Array* array : {&old_, &current_}) {
            for (std::size_t index = cursor; index < array->size(); index += small, ++visited) {
                keys.insert(keys.end(), (*array)[index].begin(), (*array)[index].end());
            }
        }
        // Adds one at the highest bit, and carries downwards.
        std::uint64_t bit = small / 2;
        for (; (cursor & bit) != 0; bit /= 2) cursor ^= bit;
        return cursor | bit;
    }

private:
    using Bucket = std::vector<Key>;
    using Array = std::vector<Bucket>;

    static Bucket& bucket(Array& array, Key key) { return array[key % array.size()]; }

    void resize(std::size_t keys) {
        old_.swap(current_);
        current_.assign(std::bit_ceil(std::max<std::size_t>(keys, 4)), {});
        next_ = 0;
    }

    void move(Bucket& from) {
        for (const Key key : from) bucket(current_, key).push_back(key);
        moved.keys += static_cast<double>(from.size());
        from.clear();
    }

    Array old_;
    Array current_;
    std::size_t next_ = 0;
    std::size_t size_ = 0;
};

}  // namespace ttlsim::literal
