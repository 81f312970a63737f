#include <keelson/predicate.hpp>

namespace keelson {
namespace {

/// Accepts an update only where `read` differs across it. An entry that cannot be read is news.
template <class Read>
auto on_difference(Read read) {
  return [read = std::move(read)](const Change& change) {
    if (!change.before || !change.after) return true;
    const Entry& before = *change.before;
    const Entry& after = *change.after;
    return before.deleting() != after.deleting() || !before.readable() || !after.readable() ||
           read(before) != read(after);
  };
}

std::vector<std::string> pointers_of_both(Predicate& left, const Predicate& right) {
  left.pointers.insert(left.pointers.end(), right.pointers.begin(), right.pointers.end());
  return std::move(left.pointers);
}

}  // namespace

Predicate generation_changed() {
  return {on_difference([](const Entry& entry) { return entry.generation(); })};
}

Predicate labels_changed() {
  return {on_difference([](const Entry& entry) { return entry.labels(); })};
}

Predicate field_changed(std::string pointer) {
  return {on_difference([pointer](const Entry& entry) { return entry.field(pointer); }),
          {std::move(pointer)}};
}

Predicate field_is(std::string pointer, std::string value) {
  auto test = [pointer, value = std::move(value)](const Change& change) {
    return (change.before && change.before->field(pointer) == value) ||
           (change.after && change.after->field(pointer) == value);
  };
  return {std::move(test), {std::move(pointer)}};
}

Predicate operator||(Predicate left, Predicate right) {
  auto test = [first = std::move(left.test), second = std::move(right.test)](const Change& change) {
    return !first || !second || first(change) || second(change);
  };
  return {std::move(test), pointers_of_both(left, right)};
}

Predicate operator&&(Predicate left, Predicate right) {
  auto test = [first = std::move(left.test), second = std::move(right.test)](const Change& change) {
    return (!first || first(change)) && (!second || second(change));
  };
  return {std::move(test), pointers_of_both(left, right)};
}

}  // namespace keelson
