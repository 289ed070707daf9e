#include "compute/eval/in_list.h"

#include <algorithm>

#include "compute/hash/hash.h"

namespace starbit {
namespace {

// Up to this many values, comparing with each beats hashing.
constexpr size_t kShortList = 4;

// A table is used while it has no more bytes than this, plus so many for each value.
constexpr uint64_t kFreeBytes = 4096;
constexpr uint64_t kBytesPerValue = 64;

// 12 bits from the length and a few of the bytes.
size_t MarkOf(std::string_view text) {
  if (text.empty()) return 0;
  const size_t size = text.size();
  const auto byte = [&](size_t at) { return uint64_t{static_cast<uint8_t>(text[at])}; };
  const uint64_t sample = size << 40 | byte(0) << 32 | byte(size / 4) << 24 | byte(size / 2) << 16 |
                          byte(size * 3 / 4) << 8 | byte(size - 1);
  return MixBits(sample) >> 52;
}

constexpr size_t kMostWordBytes = 7;
constexpr size_t kMostComparedWords = 16;

// A word that no other text has. Longer texts all get one that no short text has.
uint64_t WordOf(std::string_view text) {
  if (text.size() > kMostWordBytes) return ~uint64_t{0};
  uint64_t word = 1;
  for (const char byte : text) word = word << 8 | static_cast<uint8_t>(byte);
  return word;
}

}  // namespace

InList::InList(std::span<const Value> values)
    : miss_(!values.empty() && values.back().is_null() ? Truths::kUnknown : Truths::kFalse),
      values_(values.first(values.size() - (miss_ == Truths::kUnknown ? 1 : 0))) {
  if (values_.empty()) return;
  const Representation representation = values_[0].type().representation();
  if (representation == Representation::kInt64) {
    IndexIntegers();
  } else if (representation == Representation::kString) {
    const auto is_short = [](const Value& value) {
      return value.As<std::string_view>().size() <= kMostWordBytes;
    };
    if (values_.size() <= kMostComparedWords && std::ranges::all_of(values_, is_short)) {
      for (const Value& value : values_) words_.push_back(WordOf(value.As<std::string_view>()));
      return;
    }
    for (const Value& value : values_) string_marks_[MarkOf(value.As<std::string_view>())] = true;
    if (values_.size() <= kShortList) return;
    strings_.reserve(values_.size());
    for (const Value& value : values_) strings_.insert(value.As<std::string_view>());
  }
}

void InList::IndexIntegers() {
  const auto first = values_.front().As<uint64_t>();
  const uint64_t extent = values_.back().As<uint64_t>() - first;
  if (extent < kFreeBytes + kBytesPerValue * values_.size()) {
    truths_.resize(extent + 2, miss_);  // The last stands for all values outside.
    for (const Value& value : values_) truths_[value.As<uint64_t>() - first] = Truths::kTrue;
  } else {
    integers_.reserve(values_.size());
    for (const Value& value : values_) integers_.insert(value.As<int64_t>());
  }
}

void InList::LookUpTruths(const Operand& operand, Truths& result) const {
  const OperandReader<int64_t> values(operand);
  const auto first = values_.front().As<uint64_t>();
  const uint64_t outside = truths_.size() - 1;
  const uint8_t* truths = truths_.data();
  uint8_t* out = result.data();
  for (size_t i = 0, size = result.size(); i < size; ++i) {
    out[i] = truths[std::min(static_cast<uint64_t>(values[i]) - first, outside)];
  }
}

inline bool InList::Contains(std::string_view value) const {
  // Without a branch on the outcome.
  if (!words_.empty()) return std::ranges::count(words_, WordOf(value)) > 0;
  if (!string_marks_[MarkOf(value)]) return false;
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
  if (!truths_.empty()) {
    LookUpTruths(operand, result);
  } else {
    VisitRepresentation(operand.type(), [&]<typename T>(T) {
      const OperandReader<T> values(operand);
      uint8_t* __restrict out = result.data();
      for (size_t i = 0; i < rows; ++i) out[i] = std::max(Truths::Of(Contains(values[i])), miss_);
    });
  }
  result.SetWhereNull(operand, Truths::kUnknown);
  return result;
}

}  // namespace starbit
