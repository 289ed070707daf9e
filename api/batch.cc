#include "starbit/batch.h"

#include <cmath>
#include <utility>

#include "api/api_access.h"
#include "api/guard.h"
#include "compute/eval/cast.h"
#include "compute/text/text.h"
#include "compute/values/exact_math.h"
#include "formats/arrow/export.h"
#include "formats/arrow/stream_reader.h"

namespace starbit {
namespace {

template <typename T>
std::span<const T> ValuesOf(const Vector& vector, Representation wanted) {
  if (vector.type().representation() != wanted) return {};
  return {vector.data<T>(), vector.size()};
}

StatusOr<Value> ValueAt(const Vector& vector, size_t row) {
  if (row < vector.size()) return vector.Get(row);
  return OutOfRange("there is no row ", row, " among ", vector.size());
}

StatusOr<Value> KnownValueAt(const Vector& vector, size_t row) {
  if (row < vector.size() && vector.IsNull(row)) return InvalidArgument("row ", row, " is NULL");
  return ValueAt(vector, row);
}

StatusOr<Value> NumberAt(const Vector& vector, size_t row) {
  if (vector.type().is_numeric() || vector.type().id == TypeId::kBoolean)
    return KnownValueAt(vector, row);
  return InvalidArgument("the column is of type ", vector.type().ToString(),
                         ", which is no number");
}

}  // namespace

StatusOr<int64_t> Column::AsInt64(size_t row) const {
  STARBIT_ASSIGN_OR_RETURN(const Value value, NumberAt(*vector_, row));
  if (type().is_floating()) {
    const auto real = value.As<double>();
    if (real >= -0x1p63 && real < 0x1p63 && real == std::trunc(real))
      return static_cast<int64_t>(real);
  } else if (const Int128 unit = PowerOfTen(type().scale), whole = value.As<Int128>() / unit;
             whole * unit == value.As<Int128>() && IsWithin(whole, BoundsOf(TypeId::kBigInt))) {
    return static_cast<int64_t>(whole);
  }
  return OutOfRange(ToString(row), " is no integer of 64 bits");
}

StatusOr<double> Column::AsDouble(size_t row) const {
  STARBIT_ASSIGN_OR_RETURN(const Value value, NumberAt(*vector_, row));
  if (type().is_floating()) return value.As<double>();
  return ExactToFloating(value.As<Int128>(), type().scale, TypeId::kDouble);
}

StatusOr<std::string> Column::AsString(size_t row) const {
  return Guard([&]() -> StatusOr<std::string> {
    STARBIT_RETURN_IF_ERROR(KnownValueAt(*vector_, row).status());
    return type().is_string() ? std::string(strings()[row]) : ToString(row);
  });
}

StatusOr<Scalar> Column::AsScalar(size_t row) const {
  return Guard([&]() -> StatusOr<Scalar> {
    STARBIT_ASSIGN_OR_RETURN(const Value value, ValueAt(*vector_, row));
    return ApiAccess::ScalarOf(value);
  });
}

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

StatusOr<std::vector<Batch>> Batch::FromArrow(ArrowArrayStream* stream) {
  return Guard([&]() -> StatusOr<std::vector<Batch>> {
    STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader reader, ArrowStreamReader::Open(stream));
    for (size_t i = 0; i < reader.fields().size(); ++i) {
      reader.Prefer(i, TypeId::kBlob);
      reader.Prefer(i, TypeId::kTimestampTz);
    }
    reader.ReadOnOneThread();
    const auto fields = std::make_shared<const std::vector<Field>>(reader.fields());
    std::vector<Batch> batches;
    STARBIT_RETURN_IF_ERROR(reader.Read(WorkContext(), [&](const Chunk& rows) {
      batches.push_back(ApiAccess::MakeBatch(fields, rows));
      return OkStatus();
    }));
    return batches;
  });
}

Status ToArrowSchema(std::span<const Field> fields, ArrowSchema* out) {
  return Guard([&] {
    if (out == nullptr) return InvalidArgument("the Arrow schema to fill is null");
    ExportArrowSchema(fields, out);
    return OkStatus();
  });
}

const std::vector<Field>& Batch::fields() const { return *contents_->fields; }

size_t Batch::row_count() const { return contents_->rows.rows; }

size_t Batch::column_count() const { return contents_->rows.columns.size(); }

Column Batch::column(size_t position) const { return Column(&contents_->rows.columns[position]); }

}  // namespace starbit
