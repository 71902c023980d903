#include "keyspace/collections/description.hpp"

#include <algorithm>

namespace ttlsim {

Description::Description(const Shape& shape, Layout layout, double timed_share, Editor& editor)
    : shape_(shape), timed_share_(timed_share) {
    if (shape.elements == 0) return;
    if (shape.stated_bytes != 0) {
        // A stated size is taken to be of a key with a TTL.
        const Bytes object_bytes = editor.layout.used_by(string_blocks(shape, has_ttl_field(layout), layout));
        fit(std::max<Bytes>(shape.stated_bytes - object_bytes, 0), editor);
    } else {
        contents_ = measure(editor);
    }
}

void Description::fit(Bytes stated, Editor& editor) {
    constexpr Bytes longest = Bytes{512} << 20U;
    constexpr Bytes most_for_an_integer = 9;
    const auto elements = static_cast<std::int64_t>(shape_.elements);
    shape_.holds_integers = shape_.type == ValueType::set && stated <= 16 + elements * most_for_an_integer;
    shape_.field_bytes = std::clamp<Bytes>(stated / elements / 4, 1, shape_.field_bytes);
    // The longest elements that are not too large. No element has more than some hundred bytes of overhead, but a
    // block may be a quarter larger than what it holds.
    Bytes low = std::clamp<Bytes>(stated / elements * 3 / 4 - 200, 1, longest);
    for (Bytes high = std::clamp(stated / elements, low, longest); low < high;) {
        shape_.value_bytes = (low + high + 1) / 2;
        if (measure(editor).bytes <= stated) {
            low = shape_.value_bytes;
        } else {
            high = shape_.value_bytes - 1;
        }
    }
    shape_.value_bytes = low;
    contents_ = measure(editor);
    extra_per_kb_ = (stated - contents_.bytes) * 1024 / elements;
    contents_.bytes = stated;
}

Bytes Description::nearest_value_bytes(Editor& editor) const {
    Description longer = *this;
    ++longer.shape_.value_bytes;
    const bool is_nearer = longer.measure(editor).bytes - contents_.bytes < contents_.bytes - measure(editor).bytes;
    return (is_nearer ? longer : *this).shape_.value_bytes;
}

Contents Description::measure(Editor& editor) const {
    // A long list or stream is as its first few hundred nodes are, over again.
    constexpr Bytes ample_bytes = 2 << 20;
    const auto elements = static_cast<std::int64_t>(shape_.elements);
    const bool is_sequence = shape_.type == ValueType::list || shape_.type == ValueType::stream;
    const std::int64_t built =
        is_sequence ? std::min(elements, 256 + ample_bytes / (shape_.value_bytes + 16)) : elements;
    Body body(shape_.type);
    const std::int64_t timed = std::llround(timed_share_ * static_cast<double>(built));
    add(body, built - timed, std::nullopt, editor);
    if (timed != 0) add(body, timed, 0, editor);
    editor.field_changes.clear();
    Contents contents = body.contents(editor.layout);
    if (built == elements) return contents;
    const auto scale = [&](std::int64_t& amount) {
        amount = std::llround(static_cast<double>(amount) * static_cast<double>(elements) / static_cast<double>(built));
    };
    scale(contents.bytes);
    scale(contents.free_effort);
    for (Allocation& part : contents.blocks) {
        if (part.count > 1) scale(part.count);
    }
    return contents;
}

void Description::add(Body& body, std::int64_t copies, std::optional<double> order, Editor& editor) const {
    const CollectionLayout& layout = editor.layout;
    const Atom field{.length = static_cast<std::uint32_t>(shape_.field_bytes)};
    const Atom value = shape_.holds_integers ? Atom::of_integer(1'000'000)
                                             : Atom{.length = static_cast<std::uint32_t>(shape_.value_bytes)};
    const auto just_before_start = static_cast<double>(unix_run_start.count() - 1);
    if (auto* list = std::get_if<List>(&body.value)) return list->push(value, copies, true, layout);
    if (auto* stream = std::get_if<Stream>(&body.value)) {
        const Stream::Entry entry{CollectionLayout::listpack_entry(field), CollectionLayout::listpack_entry(value),
                                  field.text_length() + value.text_length()};
        return stream->add(std::llround(order.value_or(just_before_start)), entry, copies, layout);
    }
    Member member{.name = value, .order = MemberSet::untimed, .named = false};
    if (shape_.type == ValueType::hash) member = {field, value, order.value_or(MemberSet::untimed), 1, false};
    if (shape_.type == ValueType::zset) {
        member.order = order.value_or(just_before_start);
        member.value = Atom::of_number(member.order);
    }
    for (; copies > 0; copies -= member.copies) {
        member.copies = static_cast<std::uint32_t>(std::min<std::int64_t>(copies, UINT32_MAX));
        std::get<MemberSet>(body.value).add(member, editor);
    }
}

void Description::fill(Body& body, Editor& editor, const Shapes::ElementOrder& order, Random random) const {
    const auto elements = static_cast<std::int64_t>(shape_.elements);
    if (elements == 0) return;
    if (std::holds_alternative<MemberSet>(body.value)) body.value.emplace<MemberSet>(shape_.type, extra_per_kb_);
    if (!order) return add(body, elements, std::nullopt, editor);

    // One draw stands for several elements of a large collection.
    const std::int64_t draws = std::min<std::int64_t>(elements, std::clamp<std::int64_t>(elements / 16, 32, 4096));
    std::vector<double> orders(static_cast<std::size_t>(draws));
    std::ranges::generate(orders, [&] { return order(random); });
    std::ranges::sort(orders);
    for (auto first = orders.begin(); first != orders.end();) {
        const auto last = std::upper_bound(first, orders.end(), *first);
        const auto before = [&](auto place) { return (place - orders.begin()) * elements / draws; };
        add(body, before(last) - before(first), *first, editor);
        first = last;
    }
}

}  // namespace ttlsim
