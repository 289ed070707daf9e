#include "starbit/batch.h"

#include <utility>

#include "api/api_access.h"
#include "api/guard.h"
#include "compute/text/text.h"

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

Batch::Batch(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

Batch ApiAccess::MakeBatch(SharedFields fields, Chunk rows) {
  for (Vector& column : rows.columns) {
    if (column.is_dictionary()) column = column.Flatten();
  }
  return Batch(
      std::make_shared<Batch::Contents>(Batch::Contents{std::move(fields), std::move(rows)}));
}

StatusOr<Batch> Batch::Make(const std::vector<ColumnData>& columns) {
  return Guard([&]() -> StatusOr<Batch> {
    if (columns.empty()) return InvalidArgument("a batch needs a column");
    auto fields = std::make_shared<std::vector<Field>>();
    Chunk rows;
    for (const ColumnData& column : columns) {
      const std::string name = QuoteName(fields->emplace_back(ApiAccess::FieldOf(column)).name);
      StatusOr<Vector> values = ApiAccess::VectorOf(column);
      if (!values.ok()) return WithContext(values.status(), StrCat("column ", name));
      if (!rows.columns.empty() && values->size() != rows.rows) {
        return InvalidArgument("column ", name, " has ", values->size(), " rows, but column ",
                               QuoteName(fields->front().name), " has ", rows.rows);
      }
      rows.rows = values->size();
      rows.columns.push_back(*std::move(values));
    }
    return ApiAccess::MakeBatch(std::move(fields), std::move(rows));
  });
}

const std::vector<Field>& Batch::fields() const { return *contents_->fields; }

size_t Batch::row_count() const { return contents_->rows.rows; }

size_t Batch::column_count() const { return contents_->rows.columns.size(); }

Column Batch::column(size_t position) const { return Column(&contents_->rows.columns[position]); }

}  // namespace starbit
