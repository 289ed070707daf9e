#include "index/key_lookup.h"

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>
#include <optional>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "compute/eval/lanes.h"
#include "compute/hash/int_set.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// Keys are dense if their span is this small, or a few times their count.
constexpr uint64_t kSmallSpan = uint64_t{1} << 17;
constexpr uint64_t kSlotsPerKey = 8;
constexpr uint64_t kLargestSpan = uint64_t{1} << 31;
// A key that is in no level tries them all, so they are few.
constexpr size_t kLevelRatio = 32;

std::optional<IntRange> DenseBounds(std::span<const Vector> keys) {
  const Representation representation = keys[0].type().representation();
  if (keys.size() != 1 || keys[0].size() == 0 || representation == Representation::kDouble ||
      representation == Representation::kString) {
    return std::nullopt;
  }
  const Vector narrow = ConvertKeys(keys[0], TypeId::kBigInt);
  if (narrow.nulls() != nullptr) return std::nullopt;
  const IntRange bounds = BoundsOf({narrow.data<int64_t>(), narrow.size()});
  return KeyLookup::AreDense(bounds, narrow.size()) ? std::optional(bounds) : std::nullopt;
}

}  // namespace

struct KeyLookup::KnownEntries {
  struct Entries {
    std::weak_ptr<const Vector> dictionary;
    uint32_t assigned;  // Of the lookup that found these slots.
    std::shared_ptr<const std::vector<uint32_t>> slots;
    std::shared_ptr<const std::vector<uint32_t>> missed;  // The entries without a slot.
  };

  std::mutex mutex;
  absl::flat_hash_map<const Vector*, Entries> by_dictionary;
};

Vector ConvertKeys(const Vector& keys, Type type) {
  Vector flat = keys.Flatten();
  if (flat.type().representation() == type.representation()) return flat;
  Vector converted(type, flat.size());
  if (type.representation() == Representation::kInt128) {
    std::copy_n(flat.data<int64_t>(), flat.size(), converted.mutable_data<Int128>());
    converted.ShareNulls(flat);
    return converted;
  }
  for (size_t i = 0; i < flat.size(); ++i) {
    const Int128 key = flat.data<Int128>()[i];
    converted.mutable_data<int64_t>()[i] = static_cast<int64_t>(key);
    if (key != static_cast<int64_t>(key) || flat.IsNull(i)) converted.mutable_nulls()[i] = 1;
  }
  return converted;
}

bool KeyLookup::AreDense(IntRange bounds, size_t keys) {
  return bounds.extent() < std::clamp(keys * kSlotsPerKey, kSmallSpan, kLargestSpan);
}

KeyLookup::KeyLookup(Type type, IntRange bounds)
    : types_{type},
      minimum_(bounds.low),
      missing_(static_cast<uint32_t>(bounds.extent() + 1)),
      assigned_(missing_) {}

KeyLookup::KeyLookup(KeyTable keys, uint32_t spare)
    : missing_(static_cast<uint32_t>(keys.size()) + spare),
      assigned_(static_cast<uint32_t>(keys.size())),
      known_(std::make_shared<KnownEntries>()) {
  for (const Vector& column : keys.Keys(0, 0)) types_.push_back(column.type());
  levels_.push_back({std::make_shared<const KeyTable>(std::move(keys)), 0});
}

StatusOr<KeyLookup> KeyLookup::Of(std::span<const Vector> keys, uint32_t* slots,
                                  const Cancellation& cancellation) {
  if (const std::optional<IntRange> bounds = DenseBounds(keys)) {
    KeyLookup dense(keys[0].type(), *bounds);
    dense.Find(keys, slots);
    return dense;
  }
  std::vector<Type> types;
  for (const Vector& column : keys) types.push_back(column.type());
  const size_t rows = keys[0].size();
  const bool is_coded = keys.size() == 1 && keys[0].is_dictionary();
  KeyTable table(types);
  STARBIT_RETURN_IF_ERROR(
      table.Reserve(is_coded ? std::min(rows, keys[0].dictionary()->size()) : rows, cancellation));
  STARBIT_RETURN_IF_ERROR(table.Insert(keys, slots, cancellation));
  KeyLookup hashed(std::move(table), 0);
  for (const Vector& column : keys) {
    if (!column.is_dictionary() && column.nulls() == nullptr) continue;
    for (size_t row = 0; row < rows; ++row) {
      if (column.IsNull(row)) slots[row] = hashed.missing_;
    }
  }
  return hashed;
}

KeyLookup KeyLookup::With(KeyTable added) const {
  KeyLookup next = *this;
  uint32_t first_slot = assigned_;
  next.assigned_ += added.size();
  for (; next.levels_.size() > 1 && next.levels_.back().keys->size() < kLevelRatio * added.size();
       next.levels_.pop_back()) {
    KeyTable both(types_);
    for (const KeyTable* some : {next.levels_.back().keys.get(), &std::as_const(added)}) {
      std::vector<uint32_t> ids(some->size());
      both.Insert(some->Keys(0, some->size()), ids.data());
    }
    added = std::move(both);
    first_slot = next.levels_.back().first_slot;
  }
  next.levels_.push_back({std::make_shared<const KeyTable>(std::move(added)), first_slot});
  return next;
}

void KeyLookup::Find(std::span<const Vector> keys, uint32_t* slots) const {
  if (is_dense() || keys.size() > 1 || !keys[0].is_dictionary()) return FindFlat(keys, slots);
  const auto of_entries = FindEntries(keys[0].dictionary());
  GatherCodes(of_entries->data(), {keys[0].codes(), keys[0].size()}, slots);
}

Status KeyLookup::Find(std::span<const Vector> keys, uint32_t* slots,
                       const Cancellation& cancellation) const {
  return ForEachStep(keys, cancellation, [&](size_t first, std::span<const Vector> step) {
    FindFlat(step, slots + first);
    return OkStatus();
  });
}

void KeyLookup::FindFlat(std::span<const Vector> keys, uint32_t* __restrict slots) const {
  const size_t size = keys[0].size();
  const auto drop_nulls = [&](const Vector& column) {
    if (column.nulls() != nullptr) SetCodeOfNulls(column.nulls(), missing_, {slots, size});
  };
  if (is_dense()) {
    const Vector narrow = DecodeNarrow(keys[0]);
    if (narrow.is_narrow()) {
      OffsetsUpTo({narrow.data<int32_t>(), size}, minimum_, missing_, slots);
      return drop_nulls(narrow);
    }
    const Vector column = ConvertKeys(narrow, TypeId::kBigInt);
    OffsetsUpTo({column.data<int64_t>(), size}, minimum_, missing_, slots);
    return drop_nulls(column);
  }
  std::vector<Vector> columns;
  for (size_t i = 0; i < keys.size(); ++i) columns.push_back(ConvertKeys(keys[i], types_[i]));
  levels_[0].keys->Find(columns, slots);
  if (levels_.size() > 1) FindInLaterLevels(columns, slots);
  for (size_t i = 0; i < size; ++i) slots[i] = std::min(slots[i], missing_);
  for (const Vector& column : columns) drop_nulls(column);
}

// For the rows whose slot is kNoRow.
void KeyLookup::FindInLaterLevels(std::span<const Vector> keys, uint32_t* slots) const {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < keys[0].size(); ++row) {
    if (slots[row] == kNoRow) rows.push_back(row);
  }
  if (rows.empty()) return;
  const Chunk rest = Chunk{{keys.begin(), keys.end()}}.Take(rows);
  std::vector<uint32_t> ids(rows.size());
  for (const Level& level : std::span(levels_).subspan(1)) {
    level.keys->Find(rest.columns, ids.data());
    for (size_t i = 0; i < rows.size(); ++i) {
      if (ids[i] != kNoRow) slots[rows[i]] = level.first_slot + ids[i];
    }
  }
}

std::shared_ptr<const std::vector<uint32_t>> KeyLookup::FindEntries(
    const std::shared_ptr<const Vector>& dictionary) const {
  using List = std::vector<uint32_t>;
  KnownEntries::Entries entries{};
  if (known_ != nullptr) {
    const std::lock_guard lock(known_->mutex);
    const auto found = known_->by_dictionary.find(dictionary.get());
    if (found != known_->by_dictionary.end() && !found->second.dictionary.expired()) {
      if (found->second.assigned == assigned_) return found->second.slots;
      entries = found->second;
    }
  }
  std::shared_ptr<List> slots;
  if (entries.slots == nullptr) {
    slots = std::make_shared<List>(dictionary->size());
    FindFlat({dictionary.get(), 1}, slots->data());
  } else if (entries.assigned > assigned_) {
    slots = std::make_shared<List>(*entries.slots);
    std::ranges::replace_if(
        *slots, [&](uint32_t slot) { return slot >= assigned_; }, missing_);
    return slots;
  } else {
    // Only the entries that had no slot can have got one.
    const List& missed = *entries.missed;
    List found(missed.size());
    FindFlat(std::array{dictionary->Take(missed)}, found.data());
    for (size_t i = 0; i < missed.size(); ++i) {
      if (found[i] == missing_) continue;
      if (slots == nullptr) slots = std::make_shared<List>(*entries.slots);
      (*slots)[missed[i]] = found[i];
    }
  }
  if (known_ == nullptr) return slots;
  if (slots != nullptr) {
    auto missed = std::make_shared<List>();
    for (uint32_t entry = 0; entry < slots->size(); ++entry) {
      if ((*slots)[entry] == missing_) missed->push_back(entry);
    }
    entries = {dictionary, 0, std::move(slots), std::move(missed)};
  }
  entries.assigned = assigned_;
  const std::lock_guard lock(known_->mutex);
  absl::erase_if(known_->by_dictionary,
                 [](const auto& item) { return item.second.dictionary.expired(); });
  return (known_->by_dictionary[dictionary.get()] = std::move(entries)).slots;
}

Vector KeyLookup::FirstColumnAt(RowSpan slots) const {
  if (is_dense()) {
    Vector keys(TypeId::kBigInt, slots.size());
    std::ranges::transform(slots, keys.mutable_data<int64_t>(),
                           [&](uint32_t slot) { return minimum_ + slot; });
    return ConvertKeys(keys, types_[0]).Retyped(types_[0]);
  }
  std::vector<Vector> pieces;
  for (const Level& level : levels_) {
    const auto end = std::ranges::lower_bound(slots, level.first_slot + level.keys->size());
    std::vector<uint32_t> ids(slots.begin(), end);
    for (uint32_t& id : ids) id -= level.first_slot;
    pieces.push_back(level.keys->Keys(0, level.keys->size())[0].Take(ids));
    slots = slots.subspan(ids.size());
  }
  return Concatenate(types_[0], pieces);
}

size_t KeyLookup::bytes() const {
  size_t total = 0;
  for (const Level& level : levels_) total += level.keys->bytes();
  return total;
}

}  // namespace starbit
