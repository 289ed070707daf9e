#include "compute/vectors/vector_builder.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "compute/vectors/row_access.h"

namespace starbit {

VectorBuilder::VectorBuilder(Type type, size_t capacity) : storage_(type, capacity) {
  if (type.representation() == Representation::kString) {
    strings_ = std::make_shared<StringArena>();
    storage_.Retain(strings_);
  }
  Truncate(0);
}

void VectorBuilder::Append(const Vector& source, RowSpan rows) {
  const size_t size = rows_.size();
  if (size + rows.size() > storage_.size()) Reserve(std::max(size + rows.size(), 2 * size));
  VisitRows(source, [&]<typename T>(const T* values, const uint8_t* nulls, auto at) {
    T* target = storage_.mutable_data<T>() + size;
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t entry = at(rows[i]);
      if (nulls != nullptr && nulls[entry] != 0) {
        storage_.mutable_nulls()[size + i] = 1;
        target[i] = T{};
      } else if constexpr (std::is_same_v<T, std::string_view>) {
        target[i] = strings_->Copy(values[entry]);
      } else {
        target[i] = values[entry];
      }
    }
  });
  rows_ = storage_.Slice(0, size + rows.size());
}

void VectorBuilder::Truncate(size_t size) {
  if (storage_.nulls() != nullptr) {
    std::memset(storage_.mutable_nulls() + size, 0, rows_.size() - size);
  }
  rows_ = storage_.Slice(0, size);
}

size_t VectorBuilder::bytes() const {
  const size_t row_bytes = ValueBytes(storage_.type()) + (storage_.nulls() != nullptr ? 1 : 0);
  return storage_.size() * row_bytes + (strings_ != nullptr ? strings_->bytes() : 0);
}

void VectorBuilder::Reserve(size_t capacity) {
  Vector larger(storage_.type(), capacity);
  larger.Retain(strings_);
  std::memcpy(larger.mutable_data<char>(), rows_.data<char>(),
              rows_.size() * ValueBytes(rows_.type()));
  if (rows_.nulls() != nullptr) std::memcpy(larger.mutable_nulls(), rows_.nulls(), rows_.size());
  storage_ = std::move(larger);
}

Vector CopyOf(const Vector& values) {
  if (values.type().representation() != Representation::kString) return values.Flatten();
  std::vector<uint32_t> rows(values.size());
  std::iota(rows.begin(), rows.end(), 0);
  VectorBuilder copy(values.type(), rows.size());
  copy.Append(values, rows);
  return copy.vector();
}

}  // namespace starbit
