#include "formats/row_mapper.h"

#include <string_view>

#include "compute/eval/cast.h"
#include "compute/text/text.h"

namespace starbit {
namespace {

StatusOr<Vector> CastFlat(const Vector& flat, Type type) {
  STARBIT_ASSIGN_OR_RETURN(Operand cast, CastOperand({flat}, type));
  return std::move(cast.values);
}

// Whether a cast that succeeds can drop something that the input stated exactly.
bool CastMayRound(Type from, Type to) {
  if (from.id == TypeId::kNull || to.is_floating() || to.is_string()) return false;
  if (from.is_floating()) return to.id != TypeId::kDecimal;
  return from.id == TypeId::kVarchar || to.id == TypeId::kBoolean || to.id == TypeId::kDate ||
         from.scale > to.scale;
}

// The first row of `input` that `cast` does not hold exactly.
StatusOr<std::optional<size_t>> FindRoundedRow(const Vector& input, const Vector& cast) {
  const auto find = [&](absl::FunctionRef<bool(size_t)> is_rounded) -> std::optional<size_t> {
    for (size_t row = 0; row < input.size(); ++row) {
      if (!input.IsNull(row) && is_rounded(row)) return row;
    }
    return std::nullopt;
  };
  if (input.type().id == TypeId::kVarchar) {
    const bool wide = cast.type().representation() == Representation::kInt128;
    return find([&](size_t row) {
      const auto parse = [&](auto value) {
        return ParseText(input.data<std::string_view>()[row], cast.type(), value);
      };
      return (wide ? parse(Int128{}) : parse(int64_t{})) != ParseOutcome::kExact;
    });
  }
  STARBIT_ASSIGN_OR_RETURN(const Vector back, CastFlat(cast, input.type()));
  return VisitRepresentation(input.type(), [&]<typename T>(T) {
    return find([&](size_t row) { return input.data<T>()[row] != back.data<T>()[row]; });
  });
}

StatusOr<Vector> ConvertExactly(const Vector& input, Type type) {
  const Vector flat = input.Flatten();
  STARBIT_ASSIGN_OR_RETURN(Vector cast, CastFlat(flat, type));
  if (!CastMayRound(flat.type(), type)) return cast;
  STARBIT_ASSIGN_OR_RETURN(const std::optional<size_t> row, FindRoundedRow(flat, cast));
  if (!row) return cast;
  return InvalidArgument(ToSqlLiteral(flat.Get(*row)), " does not fit ", type.ToString(),
                         " exactly");
}

std::string ColumnNamesOf(const TableSchema& table) {
  std::string names;
  for (const ColumnSchema& column : table.columns) {
    names += StrCat(names.empty() ? "" : ", ", QuoteName(column.name));
  }
  return names;
}

}  // namespace

StatusOr<RowMapper> RowMapper::Make(std::span<const Field> fields, const TableSchema& table) {
  if (fields.empty()) return InvalidArgument("the input has no columns");
  RowMapper mapper(table);
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string name = QuoteName(fields[i].name);
    const std::optional<size_t> position = table.FindColumn(fields[i].name);
    if (!position) {
      return InvalidArgument("table ", QuoteName(table.name), " has no column ", name,
                             "; its columns are ", ColumnNamesOf(table));
    }
    if (mapper.sources_[*position]) return InvalidArgument("the input has two columns ", name);
    const Type type = table.columns[*position].type;
    if (!CastExists(fields[i].type, type)) {
      return InvalidArgument("column ", name, " is ", type.ToString(), ", but the input has ",
                             fields[i].type.ToString());
    }
    mapper.sources_[*position] = i;
  }
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnSchema& column = table.columns[i];
    if (mapper.sources_[i] || !column.not_null || !column.default_value.is_null()) continue;
    return InvalidArgument("the input lacks column ", QuoteName(column.name),
                           ", which is NOT NULL and has no default");
  }
  return mapper;
}

StatusOr<Chunk> RowMapper::Map(const Chunk& input, const WorkContext& work) const {
  Chunk result{std::vector<Vector>(sources_.size()), input.rows};
  std::vector<size_t> to_convert;
  for (size_t i = 0; i < sources_.size(); ++i) {
    const ColumnSchema& column = table_->columns[i];
    result.columns[i] =
        sources_[i] ? input.columns[*sources_[i]] : Vector::Repeat(column.Default(), input.rows);
    if (result.columns[i].type() != column.type) to_convert.push_back(i);
  }
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(to_convert.size(), [&](size_t task, size_t) {
    const ColumnSchema& column = table_->columns[to_convert[task]];
    Vector& values = result.columns[to_convert[task]];
    StatusOr<Vector> converted = ConvertExactly(values, column.type);
    if (!converted.ok()) {
      return WithContext(converted.status(), StrCat("column ", QuoteName(column.name)));
    }
    values = *std::move(converted);
    return OkStatus();
  }));
  return result;
}

}  // namespace starbit
