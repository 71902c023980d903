#include "live/filler_value.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

namespace ttlsim {
namespace {

constexpr std::string_view scratch_key = "\xff-filler";

/// Rising, and shifted from the model's clock to the real one.
std::vector<std::int64_t> draw_orders(const Shape& shape, const FillerElements& elements) {
    const Millis unix_now = std::chrono::floor<Millis>(std::chrono::system_clock::now().time_since_epoch());
    std::vector<std::int64_t> orders(shape.elements, unix_now.count());
    if (!elements.order || shape.type == ValueType::hash) return orders;
    Random random(1, "sample");
    for (std::int64_t& order : orders) order += std::llround(elements.order(random)) - unix_run_start.count();
    std::ranges::sort(orders);
    return orders;
}

/// Returns the names of a hash's fields.
std::vector<std::string> build_collection(const Shape& shape, const FillerElements& elements, ServerLink& link) {
    constexpr std::int64_t usual_integer = 1'000'000;
    constexpr double letters = 52;
    const auto queue = [&](std::initializer_list<std::string_view> words) { link.queue(words); };
    const auto shortest = static_cast<Bytes>(std::log(static_cast<double>(shape.elements)) / std::log(letters)) + 1;
    const auto value = [&](std::int64_t index) {
        return word_for(shape.holds_integers ? Atom::of_integer(usual_integer + index)
                                             : Atom{index, static_cast<std::uint32_t>(shape.value_bytes)});
    };
    const auto name = [&](std::size_t index, Bytes length) {
        if (index < elements.names.size()) return elements.names[index];
        if (shape.holds_integers && shape.type != ValueType::hash) return value(static_cast<std::int64_t>(index));
        return word_for({static_cast<std::int64_t>(index), static_cast<std::uint32_t>(std::max(length, shortest))});
    };
    const std::vector<std::int64_t> orders = draw_orders(shape, elements);
    std::vector<std::string> fields;
    std::size_t built = 0;
    link.pipeline([&] {
        const std::string order = std::to_string(orders[built]);
        switch (shape.type) {
            case ValueType::list: queue({"RPUSH", scratch_key, value(0)}); break;
            case ValueType::hash:
                queue({"HSET", scratch_key, fields.emplace_back(name(built, shape.field_bytes)), value(0)});
                break;
            case ValueType::set: queue({"SADD", scratch_key, name(built, shape.value_bytes)}); break;
            case ValueType::zset: queue({"ZADD", scratch_key, order, name(built, shape.value_bytes)}); break;
            default:
                queue({"XADD", scratch_key,
                       fmt::format("{}-{}", order,
                                   built - static_cast<std::size_t>(std::ranges::lower_bound(orders, orders[built]) -
                                                                    orders.begin())),
                       word_for({0, static_cast<std::uint32_t>(shape.field_bytes)}), value(0)});
        }
        return ++built < shape.elements;
    });
    return fields;
}

std::string take_dump(ServerLink& link) {
    std::string dump(text_of(*link.call({"DUMP", scratch_key})));
    link.call({"FLUSHALL", "SYNC"});
    return dump;
}

/// What a restored copy takes. MEMORY USAGE would do it in one call, but can be a third off.
Bytes weigh(const std::string& dump, Bytes expected, ServerLink& link) {
    // Enough to drown the changes in this connection's buffers.
    const Bytes copies = std::clamp<Bytes>((8 << 20) / expected, 1, 20'000);
    Bytes made = 0;
    link.pipeline([&] {
        link.queue(std::to_array<std::string_view>({"RESTORE", fmt::format("copy:{}", made), "0", dump}));
        return ++made < copies;
    });
    link.info();  // its first use allocates
    const double full = link.info().number("used_memory").value();
    link.call({"FLUSHALL", "SYNC"});
    return std::max<Bytes>(1, std::llround(full - link.info().number("used_memory").value()) / copies);
}

}  // namespace

std::string_view string_value(const Shape& shape, std::string& storage) {
    // With as many digits, since a server may share the small ones.
    constexpr std::string_view digits = "1234567890";
    if (shape.type == ValueType::integer)
        return shape.value_bytes > 0 ? digits.substr(0, static_cast<std::size_t>(shape.value_bytes)) : digits;
    const auto length = static_cast<std::size_t>(shape.value_bytes);
    if (storage.size() < length) storage.resize(length, 'v');
    return std::string_view(storage).substr(0, length);
}

std::string word_for(Atom atom) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (atom.is_integer()) return std::to_string(atom.id);
    std::string word(atom.length, letters.front());
    auto rest = static_cast<std::uint64_t>(atom.id);
    for (std::size_t at = 0; at < word.size() && rest != 0; ++at, rest /= letters.size())
        word[at] = letters[rest % letters.size()];
    return word;
}

FillerValue build_filler_value(const Shape& shape, ServerLink& link, const FillerElements& elements) {
    if (!is_collection(shape.type)) {
        std::string storage;
        link.call({"SET", scratch_key, string_value(shape, storage)});
        return {.dump = take_dump(link)};
    }
    const auto build = [&](const Shape& sized) {
        std::vector<std::string> names = build_collection(sized, elements, link);
        return FillerValue{.dump = take_dump(link), .names = std::move(names)};
    };
    if (shape.stated_bytes == 0) return build(shape);
    FillerValue best;
    Bytes length = 1;
    for (int tries = 0; tries < 4; ++tries) {
        FillerValue value =
            build({.type = shape.type, .value_bytes = length, .elements = shape.elements, .field_bytes = 1});
        value.bytes = weigh(value.dump, shape.stated_bytes, link);
        const Bytes missing = shape.stated_bytes - value.bytes;
        if (tries == 0 || std::abs(missing) < std::abs(shape.stated_bytes - best.bytes)) best = std::move(value);
        const Bytes next = std::max<Bytes>(1, length + missing / static_cast<Bytes>(shape.elements));
        if (next == length) break;
        length = next;
    }
    return best;
}

}  // namespace ttlsim
