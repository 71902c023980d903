#include "keyspace/bodies.hpp"

namespace ttlsim {

Bytes Bodies::describe(ShapeId shape, Bytes object_bytes) {
    if (shapes_[shape].elements == 0) return 0;
    constexpr int draws = 256;
    int timed = 0;
    Random random = random_.substream(0);
    for (int left = shapes_.has_field_ttls(shape) ? draws : 0; left > 0; --left) {
        timed += static_cast<int>(shapes_.element_order(shapes_[shape].group)(random) < MemberSet::untimed);
    }
    return descriptions_.try_emplace(shape, shapes_[shape], object_bytes, static_cast<double>(timed) / draws, editor)
        .first->second.contents()
        .bytes;
}

std::unique_ptr<Body> Bodies::build(Record record) {
    const Shape& shape = shapes_[record.shape()];
    auto body = std::make_unique<Body>(shape.type);
    if (shape.elements != 0) {
        descriptions_.at(record.shape())
            .fill(*body, editor, shapes_.element_order(shape.group), random_.substream(record.position()));
    }
    return body;
}

std::unique_ptr<Body> Bodies::take(Position position) {
    const auto found = bodies_.find(position);
    if (found == bodies_.end()) return nullptr;
    std::unique_ptr<Body> body = std::move(found.value());
    bodies_.erase(found);
    return body;
}

Contents Bodies::contents(Record record) const {
    if (const Body* body = find(record.position())) return body->contents(editor.layout);
    const auto described = descriptions_.find(record.shape());
    return described != descriptions_.end() ? described->second.contents() : Contents{};
}

void Bodies::list_body(Position position, Prefetches& lines) const {
    if (const Body* body = find(position)) {
        lines.add(body);
        lines.add(reinterpret_cast<const char*>(body) + 64);
        lines.add(reinterpret_cast<const char*>(body) + 128);
    }
}

void Bodies::list_members(Position position, Prefetches& lines) const {
    const Body* body = find(position);
    if (const auto* members = body != nullptr ? std::get_if<MemberSet>(&body->value) : nullptr) {
        const auto* first = static_cast<const char*>(members->list().front());
        if (first == nullptr) return;
        lines.add(first);
        lines.add(first + 64);
    }
}

}  // namespace ttlsim
