#include "compute/eval/in_list.h"

#include <algorithm>

namespace starbit {
namespace {

// Up to this many values, comparing with each beats hashing.
constexpr size_t kShortList = 4;

// A bitmap is used while it has no more bits than this, plus so many for each value.
constexpr uint64_t kFreeBits = 8192;
constexpr uint64_t kBitsPerValue = 128;

}  // namespace

InList::InList(std::span<const Value> values)
    : has_null_(!values.empty() && values.back().is_null()),
      values_(values.first(values.size() - (has_null_ ? 1 : 0))) {
  if (values_.empty()) return;
  const Representation representation = values_[0].type().representation();
  if (representation == Representation::kInt64) {
    IndexIntegers();
  } else if (representation == Representation::kString && values_.size() > kShortList) {
    strings_.reserve(values_.size());
    for (const Value& value : values_) strings_.insert(value.As<std::string_view>());
  }
}

void InList::IndexIntegers() {
  const auto first = values_.front().As<uint64_t>();
  const uint64_t extent = values_.back().As<uint64_t>() - first;
  if (extent < kFreeBits + kBitsPerValue * values_.size()) {
    is_member_.resize(extent + 2);  // The last is false, and stands for all values outside.
    for (const Value& value : values_) is_member_[value.As<uint64_t>() - first] = true;
  } else {
    integers_.reserve(values_.size());
    for (const Value& value : values_) integers_.insert(value.As<int64_t>());
  }
}

inline bool InList::Contains(int64_t value) const {
  if (is_member_.empty()) return integers_.contains(value);
  const uint64_t distance = static_cast<uint64_t>(value) - values_.front().As<uint64_t>();
  return is_member_[std::min<uint64_t>(distance, is_member_.size() - 1)];
}

inline bool InList::Contains(std::string_view value) const {
  if (!strings_.empty()) return strings_.contains(value);
  return std::any_of(values_.begin(), values_.end(),
                     [&](const Value& item) { return item.As<std::string_view>() == value; });
}

template <typename T>
bool InList::Contains(T value) const {
  const auto found = std::partition_point(values_.begin(), values_.end(), [&](const Value& item) {
    return CompareScalars(item.As<T>(), value) < 0;
  });
  return found != values_.end() && CompareScalars(found->template As<T>(), value) == 0;
}

Truths InList::Test(const Operand& operand, size_t rows) const {
  Truths result(rows);
  const uint8_t miss = has_null_ ? Truths::kUnknown : Truths::kFalse;
  VisitRepresentation(operand.type(), [&]<typename T>(T) {
    const OperandReader<T> values(operand);
    uint8_t* __restrict out = result.data();
    for (size_t i = 0; i < rows; ++i) out[i] = std::max(Truths::Of(Contains(values[i])), miss);
  });
  result.SetWhereNull(operand, Truths::kUnknown);
  return result;
}

}  // namespace starbit
