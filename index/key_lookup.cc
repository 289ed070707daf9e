#include "index/key_lookup.h"

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "compute/eval/lanes.h"
#include "compute/int_set.h"
#include "compute/kernels/lists.h"
#include "compute/key_table.h"

namespace starbit {
namespace {

// Keys are dense if their span is this small, or a few times their count.
constexpr uint64_t kSmallSpan = uint64_t{1} << 17;
constexpr uint64_t kSlotsPerKey = 8;
constexpr uint64_t kLargestSpan = uint64_t{1} << 31;

std::optional<IntRange> DenseBounds(std::span<const Vector> keys) {
  const Representation representation = keys[0].type().representation();
  if (keys.size() != 1 || keys[0].size() == 0 || representation == Representation::kDouble ||
      representation == Representation::kString) {
    return std::nullopt;
  }
  const Vector narrow = ConvertKeys(keys[0], TypeId::kBigInt);
  if (narrow.nulls() != nullptr) return std::nullopt;
  const IntRange bounds = BoundsOf({narrow.data<int64_t>(), narrow.size()});
  if (bounds.extent() >= std::clamp(narrow.size() * kSlotsPerKey, kSmallSpan, kLargestSpan)) {
    return std::nullopt;
  }
  return bounds;
}

}  // namespace

struct KeyLookup::Hashed {
  struct Entries {
    std::weak_ptr<const Vector> dictionary;
    std::shared_ptr<const std::vector<uint32_t>> slots;
  };

  KeyTable table;
  std::mutex mutex;
  absl::flat_hash_map<const Vector*, Entries> entries;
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

KeyLookup::KeyLookup(std::span<const Vector> keys) {
  if (const std::optional<IntRange> bounds = DenseBounds(keys)) {
    types_ = {TypeId::kBigInt};
    minimum_ = bounds->low;
    missing_ = static_cast<uint32_t>(bounds->extent() + 1);
    return;
  }
  for (const Vector& column : keys) types_.push_back(column.type());
  hashed_.reset(new Hashed{KeyTable(types_)});  // NOLINT(modernize-make-unique): an aggregate.
  const Buffer slots(keys[0].size() * sizeof(uint32_t));
  hashed_->table.Insert(keys, slots.as<uint32_t>());
  missing_ = static_cast<uint32_t>(hashed_->table.size());
}

KeyLookup::KeyLookup(KeyLookup&&) noexcept = default;
KeyLookup::~KeyLookup() = default;

void KeyLookup::Find(std::span<const Vector> keys, uint32_t* slots) const {
  if (hashed_ == nullptr || keys.size() > 1 || !keys[0].is_dictionary()) {
    return FindFlat(keys, slots);
  }
  const auto of_entries = FindEntries(keys[0].dictionary());
  GatherCodes(of_entries->data(), {keys[0].codes(), keys[0].size()}, slots);
}

void KeyLookup::FindFlat(std::span<const Vector> keys, uint32_t* __restrict slots) const {
  const size_t size = keys[0].size();
  const auto drop_nulls = [&](const Vector& column) {
    if (column.nulls() != nullptr) SetCodeOfNulls(column.nulls(), missing_, {slots, size});
  };
  if (hashed_ == nullptr) {
    const Vector narrow = DecodeNarrow(keys[0]);
    if (narrow.is_narrow()) {
      OffsetsUpTo({narrow.data<int32_t>(), size}, minimum_, missing_, slots);
      return drop_nulls(narrow);
    }
    const Vector column = ConvertKeys(narrow, types_[0]);
    OffsetsUpTo({column.data<int64_t>(), size}, minimum_, missing_, slots);
    return drop_nulls(column);
  }
  std::vector<Vector> columns;
  for (size_t i = 0; i < keys.size(); ++i) columns.push_back(ConvertKeys(keys[i], types_[i]));
  hashed_->table.Find(columns, slots);
  for (size_t i = 0; i < size; ++i) slots[i] = std::min(slots[i], missing_);
  for (const Vector& column : columns) drop_nulls(column);
}

std::shared_ptr<const std::vector<uint32_t>> KeyLookup::FindEntries(
    const std::shared_ptr<const Vector>& dictionary) const {
  if (hashed_ != nullptr) {
    const std::lock_guard lock(hashed_->mutex);
    const auto found = hashed_->entries.find(dictionary.get());
    if (found != hashed_->entries.end() && !found->second.dictionary.expired()) {
      return found->second.slots;
    }
  }
  auto slots = std::make_shared<std::vector<uint32_t>>(dictionary->size());
  FindFlat({dictionary.get(), 1}, slots->data());
  if (hashed_ != nullptr) {
    const std::lock_guard lock(hashed_->mutex);
    absl::erase_if(hashed_->entries,
                   [](const auto& item) { return item.second.dictionary.expired(); });
    hashed_->entries[dictionary.get()] = {dictionary, slots};
  }
  return slots;
}

size_t KeyLookup::bytes() const { return hashed_ == nullptr ? 0 : hashed_->table.bytes(); }

}  // namespace starbit
