#include "starbit/batch.h"

#include <utility>

#include "base/vector.h"
#include "compute/text.h"

namespace starbit {
namespace {

template <typename T>
std::span<const T> ValuesOf(const Vector& vector, Representation wanted) {
  if (vector.type().representation() != wanted) return {};
  return {vector.data<T>(), vector.size()};
}

}  // namespace

Type Column::type() const { return vector_->type(); }

size_t Column::size() const { return vector_->size(); }

bool Column::IsNull(size_t row) const { return vector_->IsNull(row); }

std::span<const int64_t> Column::int64s() const {
  return ValuesOf<int64_t>(*vector_, Representation::kInt64);
}

std::span<const Int128> Column::int128s() const {
  return ValuesOf<Int128>(*vector_, Representation::kInt128);
}

std::span<const double> Column::doubles() const {
  return ValuesOf<double>(*vector_, Representation::kDouble);
}

std::span<const std::string_view> Column::strings() const {
  return ValuesOf<std::string_view>(*vector_, Representation::kString);
}

std::string Column::ToString(size_t row) const {
  if (IsNull(row)) return "NULL";
  std::string text;
  AppendText(*vector_, row, text);
  return text;
}

Batch::Batch(std::shared_ptr<const Chunk> chunk) : chunk_(std::move(chunk)) {}

size_t Batch::row_count() const { return chunk_->rows; }

size_t Batch::column_count() const { return chunk_->columns.size(); }

Column Batch::column(size_t position) const { return Column(&chunk_->columns[position]); }

}  // namespace starbit
