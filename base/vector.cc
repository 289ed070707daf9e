#include "base/vector.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "base/string_arena.h"

namespace starbit {
namespace {

template <typename T>
void Gather(const T* source, RowSpan rows, T* __restrict target) {
  const size_t size = rows.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < size; ++i) target[i] = source[rows[i]];
}

}  // namespace

Vector Vector::Narrow(Type type, size_t size, IntRange bounds) {
  Vector result;
  result.type_ = type;
  result.is_narrow_ = true;
  result.bounds_ = bounds;
  result.size_ = size;
  result.values_ = Buffer(size * sizeof(int32_t));
  return result;
}

Vector Vector::Repeat(const Value& value, size_t size) {
  Vector result(value.type(), size);
  VisitRepresentation(value.type(), [&]<typename T>(T) {
    T stored = value.As<T>();
    if constexpr (std::is_same_v<T, std::string_view>) {
      auto text = std::make_shared<const std::string>(stored);
      stored = *text;
      result.Retain(std::move(text));
    }
    std::fill_n(result.mutable_data<T>(), size, stored);
  });
  if (value.is_null()) std::memset(result.mutable_nulls(), 1, size);
  return result;
}

Vector Vector::Of(Type type, std::span<const Value> values) {
  Vector result(type, values.size());
  VisitRepresentation(type, [&]<typename T>(T) {
    T* data = result.mutable_data<T>();
    for (size_t i = 0; i < values.size(); ++i) {
      data[i] = values[i].As<T>();
      if (values[i].is_null()) result.mutable_nulls()[i] = 1;
    }
    if constexpr (std::is_same_v<T, std::string_view>) {
      auto arena = std::make_shared<StringArena>();
      for (size_t i = 0; i < values.size(); ++i) data[i] = arena->Copy(data[i]);
      result.Retain(std::move(arena));
    }
  });
  return result;
}

uint8_t* Vector::mutable_nulls() {
  if (nulls() == nullptr) {
    nulls_ = Buffer(size_);
    std::memset(nulls_.as<uint8_t>(), 0, size_);
  }
  return nulls_.as<uint8_t>();
}

void Vector::ShareNulls(const Vector& other) {
  // The rows that were NULL may hold anything.
  if (nulls() != nullptr && !is_narrow_) bounds_.reset();
  traits_ = {};
  nulls_ = other.nulls_;
}

Vector Vector::WithDictionary(std::shared_ptr<const Vector> dictionary) const {
  Vector result;
  result.type_ = dictionary->type();
  result.size_ = size_;
  result.values_ = values_;
  result.dictionary_ = std::move(dictionary);
  return result;
}

void Vector::Retain(std::shared_ptr<const void> owner) {
  if (owner == nullptr || owner == owner_) return;
  using Both = std::pair<std::shared_ptr<const void>, std::shared_ptr<const void>>;
  owner_ = owner_ == nullptr ? std::move(owner)
                             : std::make_shared<Both>(std::move(owner_), std::move(owner));
}

void Vector::RetainStringsOf(const Vector& other) {
  Retain(other.is_dictionary() ? other.dictionary_->owner_ : other.owner_);
}

Value Vector::Get(size_t row) const {
  if (is_dictionary()) return dictionary_->Get(codes()[row]);
  if (IsNull(row)) return Value::Null(type_);
  if (is_narrow_) return Value::Of(type_, int64_t{data<int32_t>()[row]});
  return VisitRepresentation(type_,
                             [&]<typename T>(T) { return Value::Of(type_, data<T>()[row]); });
}

Vector Vector::Flatten() const {
  return is_dictionary() ? dictionary_->Take({codes(), size_}) : Widen();
}

Vector Vector::Widen() const {
  if (!is_narrow_) return *this;
  Vector result(type_, size_);
  std::copy_n(data<int32_t>(), size_, result.mutable_data<int64_t>());
  result.nulls_ = nulls_;
  result.bounds_ = bounds_;
  return result;
}

Vector Vector::Retyped(Type type) const {
  Vector result = is_narrow_ ? *this : Flatten();
  result.type_ = type;
  return result;
}

Vector Vector::Take(RowSpan rows) const {
  if (is_dictionary()) {
    Vector result(dictionary_, rows.size());
    Gather(codes(), rows, result.mutable_codes());
    return result;
  }
  Vector result = is_narrow_ ? Narrow(type_, rows.size(), *bounds_) : Vector(type_, rows.size());
  result.owner_ = owner_;
  result.bounds_ = bounds_;
  const auto gather = [&]<typename T>(T) { Gather(data<T>(), rows, result.mutable_data<T>()); };
  is_narrow_ ? gather(int32_t{}) : VisitRepresentation(type_, gather);
  result.TakeNulls(*this, rows);
  return result;
}

void Vector::TakeNulls(const Vector& source, RowSpan rows) {
  if (source.nulls() == nullptr) return;
  Buffer nulls(rows.size());
  uint8_t* __restrict taken = nulls.as<uint8_t>();
  if (const std::optional<uint32_t> only = source.traits_.only_null) {
    for (size_t i = 0; i < rows.size(); ++i) taken[i] = rows[i] == *only;
  } else {
    Gather(source.nulls(), rows, taken);
  }
  if (std::memchr(taken, 1, rows.size()) != nullptr) nulls_ = std::move(nulls);
}

Vector Vector::TakeOrNull(RowSpan rows) const {
  if (size_ == 0) return Repeat(Value::Null(type_), rows.size());
  const Buffer scratch(rows.size_bytes());
  auto* present = scratch.as<uint32_t>();
  bool any_missing = false;
  for (size_t i = 0; i < rows.size(); ++i) {
    any_missing |= rows[i] == kNoRow;
    present[i] = rows[i] == kNoRow ? 0 : rows[i];
  }
  Vector result = Take({present, rows.size()}).Flatten();
  if (any_missing) {
    uint8_t* nulls = result.mutable_nulls();
    for (size_t i = 0; i < rows.size(); ++i) nulls[i] |= rows[i] == kNoRow;
  }
  return result;
}

Vector Vector::Slice(size_t first, size_t count) const {
  Vector result = *this;
  result.size_ = count;
  result.traits_ = {};
  if (first == 0) return result;
  const size_t width = is_dictionary() || is_narrow_ ? sizeof(uint32_t) : ValueBytes(type_);
  result.values_ = Buffer(count * width);
  std::memcpy(result.values_.as<char>(), values_.as<char>() + first * width, count * width);
  if (nulls() != nullptr) {
    result.nulls_ = Buffer(count);
    std::memcpy(result.nulls_.as<uint8_t>(), nulls() + first, count);
  }
  return result;
}

size_t Vector::bytes() const {
  size_t total = values_.capacity() + nulls_.capacity();
  if (!is_dictionary() && type_.representation() == Representation::kString) {
    for (size_t i = 0; i < size_; ++i) total += data<std::string_view>()[i].size();
  }
  return total;
}

size_t SampleRowBytes(const Vector& values) {
  constexpr size_t kSamples = 16;
  const size_t samples = std::min(kSamples, values.size());
  size_t text_bytes = 0;
  if (values.type().representation() == Representation::kString && samples > 0) {
    const bool is_coded = values.is_dictionary();
    const auto* texts = (is_coded ? *values.dictionary() : values).data<std::string_view>();
    for (size_t i = 0; i < samples; ++i) {
      const size_t row = i * values.size() / samples;
      text_bytes += texts[is_coded ? values.codes()[row] : row].size();
    }
    text_bytes /= samples;
  }
  return ValueBytes(values.type()) + text_bytes;
}

Vector Concatenate(Type type, std::span<const Vector> pieces) {
  if (pieces.size() == 1) return pieces[0].Flatten();
  size_t size = 0;
  for (const Vector& piece : pieces) size += piece.size();
  Vector result(type, size);
  // One list of owners, since a long chain of pairs would be destroyed recursively.
  auto owners = std::make_shared<std::vector<Vector>>();
  const size_t width = ValueBytes(type);
  size_t at = 0;
  std::optional<IntRange> bounds;
  for (const Vector& piece : pieces) {
    if (piece.size() == 0) continue;
    const Vector flat = piece.Flatten();
    std::memcpy(result.mutable_data<char>() + at * width, flat.data<char>(), flat.size() * width);
    if (flat.nulls() != nullptr) {
      std::memcpy(result.mutable_nulls() + at, flat.nulls(), flat.size());
    }
    if (type.representation() == Representation::kString) {
      owners->emplace_back().RetainStringsOf(flat);
    }
    if (at == 0) bounds = flat.bounds();
    bounds = bounds && flat.bounds() ? std::optional(bounds->Hull(*flat.bounds())) : std::nullopt;
    at += flat.size();
  }
  result.set_bounds(bounds);
  if (!owners->empty()) result.Retain(std::move(owners));
  return result;
}

Chunk Chunk::Take(RowSpan taken) const {
  Chunk result{.rows = taken.size()};
  result.columns.reserve(columns.size());
  for (const Vector& column : columns) result.columns.push_back(column.Take(taken));
  return result;
}

Chunk Chunk::Slice(size_t first, size_t count) const {
  Chunk result{.rows = count};
  result.columns.reserve(columns.size());
  for (const Vector& column : columns) result.columns.push_back(column.Slice(first, count));
  return result;
}

size_t Chunk::bytes() const {
  size_t total = 0;
  for (const Vector& column : columns) total += column.bytes();
  return total;
}

}  // namespace starbit
