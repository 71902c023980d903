// The work of commands inside lists, streams and strings that grow.
#include "server/commands/element_commands.hpp"

namespace ttlsim {

Reply ElementCommand::run(List& elements) {
    const CollectionLayout& layout = editor_.layout;
    const std::int64_t size = elements.size();
    switch (request_.op) {
        case Op::push:
            if (detail_.atoms.empty()) elements.push(held_, 1, detail_.reversed, layout);
            for (const Atom& element : detail_.atoms) elements.push(element.in(round_), 1, detail_.reversed, layout);
            changed_ = elements.size() - size;
            return {.value = elements.size()};
        case Op::pop:
            changed_ = std::min(atom(0).id, size);
            for (std::int64_t at = 0; listing_ != nullptr && at < changed_; ++at)
                list({elements[detail_.reversed ? size - 1 - at : at]});
            held_ = elements.pop(changed_, detail_.reversed, layout);
            return {.value = changed_};
        case Op::range: {
            const RankRange wanted = ranks(size);
            visited_ = wanted.count;
            for (std::int64_t at = 0; listing_ != nullptr && at < wanted.count; ++at)
                list({elements[wanted.first + at]});
            return {.value = wanted.count};
        }
        case Op::keep: {
            const RankRange kept = ranks(size);
            elements.pop(kept.first, false, layout);
            elements.pop(size - kept.first - kept.count, true, layout);
            changed_ = size - kept.count;
            return {.value = changed_};
        }
        case Op::replace: {
            const std::int64_t index = atom(0).id < 0 ? atom(0).id + size : atom(0).id;
            if (index < 0 || index >= size) return {Status::out_of_range};
            elements.erase(index, layout);
            elements.insert(index, atom(1), layout);
            changed_ = 1;
            return {};
        }
        case Op::insert: {
            const std::int64_t pivot = elements.find(atom(0), false);
            if (pivot < 0) return {Status::unmet, -1};
            elements.insert(pivot + (detail_.reversed ? 1 : 0), atom(1), layout);
            changed_ = 1;
            return {.value = size + 1};
        }
        default: return drop(elements);
    }
}

/// LREM: a negative count is from the back, and 0 is all.
Reply ElementCommand::drop(List& elements) {
    const std::int64_t count = atom(0).id;
    for (; count == 0 || (count > 0 ? changed_ < count : -changed_ > count); ++changed_) {
        const std::int64_t index = elements.find(atom(1), count < 0);
        if (index < 0) break;
        elements.erase(index, editor_.layout);
    }
    return {changed_ != 0 ? Status::ok : Status::unmet, changed_};
}

Reply ElementCommand::run(Stream& stream) {
    if (request_.op == Op::range) {
        visited_ = ranks(stream.size()).count;
        return {.value = visited_};
    }
    if (request_.op == Op::push) {
        Stream::Entry entry;
        for (std::size_t index = 1; index < detail_.atoms.size(); ++index) {
            const Atom word = atom(index);
            (index % 2 == 1 ? entry.packed_fields : entry.packed_values) += CollectionLayout::listpack_entry(word);
            entry.text += word.text_length();
        }
        stream.add(atom(0).id, entry, 1, editor_.layout);
        list_code(stream.last_millisecond());
        list_code(stream.sequence());
        changed_ = 1;
        return {.value = stream.size()};
    }
    // XDEL is taken to delete the oldest entries, as a queue's consumer does.
    std::int64_t doomed = atom(0).id;
    if (request_.op == Op::keep) {
        doomed = detail_.by_score ? stream.before(doomed, detail_.approximate) : stream.size() - doomed;
        constexpr std::int64_t nodes_a_call = 100;
        const std::int64_t limit =
            detail_.atoms.size() > 1 ? atom(1).id : nodes_a_call * editor_.layout.limits.stream_entries;
        if (detail_.approximate && limit > 0) doomed = std::min(doomed, limit);
    }
    changed_ = stream.trim(doomed, detail_.approximate);
    return {.value = changed_};
}

Reply ElementCommand::run(GrownString& string) {
    constexpr Bytes longest = Bytes{512} << 20U;
    const Bytes end = (detail_.increments ? string.size() : std::min(atom(0).id, longest)) + atom(1).text_length();
    if (end > longest) return {Status::out_of_range};
    string.extend_to(end, editor_.layout);
    changed_ = 1;
    return {.value = string.size()};
}

}  // namespace ttlsim
