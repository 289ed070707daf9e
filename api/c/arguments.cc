#include "api/c/arguments.h"

#include <span>
#include <string_view>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/strings/numbers.h>

#include "base/bytes.h"

namespace starbit::c {
namespace {

static_assert(STARBIT_JSON == static_cast<int>(TypeId::kJson));
static_assert(STARBIT_IS_NOT_NULL == static_cast<int>(Filter::kIsNotNull));

// A missing name is reported as the empty name that it then is.
std::string ToName(const char* name) { return name == nullptr ? "" : name; }

template <typename To, typename From, typename Convert>
StatusOr<std::vector<To>> ConvertEach(const From* items, size_t count, Convert convert) {
  if (items == nullptr && count > 0)
    return InvalidArgument("an array of ", count, " items is NULL");
  std::vector<To> converted;
  converted.reserve(count);
  for (const From& item : std::span(items, count)) {
    STARBIT_ASSIGN_OR_RETURN(converted.emplace_back(), convert(item));
  }
  return converted;
}

// C allows any number in an enumeration, and C++ does not.
template <typename Enum>
StatusOr<uint8_t> NumberOf(const Enum& value, Enum last, std::string_view what) {
  const auto number = LoadUnaligned<std::underlying_type_t<Enum>>(&value);
  if (number > last) return InvalidArgument(number, " is not a ", what);
  return static_cast<uint8_t>(number);
}

StatusOr<Scalar> ToScalar(const starbit_value& value) {
  STARBIT_ASSIGN_OR_RETURN(const uint8_t type, NumberOf(value.type, STARBIT_JSON, "starbit_type"));
  switch (type) {
    case STARBIT_NULL:
      return Scalar();
    case STARBIT_BOOLEAN:
      return Scalar(value.integer != 0);
    case STARBIT_UBIGINT:
      return Scalar(static_cast<uint64_t>(value.integer));
    case STARBIT_FLOAT:
    case STARBIT_DOUBLE:
      return Scalar(value.real);
    case STARBIT_DECIMAL:
      return Scalar::Decimal(value.integer, value.scale);
    case STARBIT_DATE:
      return Scalar(std::chrono::sys_days(std::chrono::days(value.integer)));
    case STARBIT_TIMESTAMP:
      return Scalar(Scalar::Timestamp(std::chrono::microseconds(value.integer)));
    case STARBIT_TIME:
      return Scalar::Time(std::chrono::microseconds(value.integer));
    case STARBIT_TIMESTAMPTZ:
      return Scalar::Instant(Scalar::Timestamp(std::chrono::microseconds(value.integer)));
    case STARBIT_VARCHAR:
    case STARBIT_INTERVAL:
    case STARBIT_UUID:
    case STARBIT_BLOB:
    case STARBIT_JSON: {
      if (value.text == nullptr && value.text_size > 0) return InvalidArgument("a text is NULL");
      std::string text(std::string_view(value.text, value.text_size));
      if (type == STARBIT_BLOB) return Scalar::Blob(std::move(text));
      return type == STARBIT_JSON ? Scalar::Json(std::move(text)) : Scalar(std::move(text));
    }
    default:
      return Scalar(value.integer);
  }
}

Status ForEachOption(const char* const* options,
                     absl::FunctionRef<Status(std::string_view name, const char* value)> set) {
  for (; options != nullptr && options[0] != nullptr; options += 2) {
    if (options[1] == nullptr) return InvalidArgument("option ", options[0], " has no value");
    STARBIT_RETURN_IF_ERROR(set(options[0], options[1]));
  }
  return OkStatus();
}

Status ParseOption(std::string_view name, const char* text, bool& value) {
  if (absl::SimpleAtob(text, &value)) return OkStatus();
  return InvalidArgument("option ", name, " must be true or false, not ", QuoteString(text));
}

template <typename Unsigned>
Status ParseOption(std::string_view name, const char* text, Unsigned& value) {
  if (absl::SimpleAtoi(text, &value)) return OkStatus();
  return InvalidArgument("option ", name, " must be a whole number, not ", QuoteString(text));
}

StatusOr<ColumnDefinition> ToColumn(const starbit_column_definition& column) {
  STARBIT_ASSIGN_OR_RETURN(const uint8_t id, NumberOf(column.type, STARBIT_JSON, "starbit_type"));
  STARBIT_ASSIGN_OR_RETURN(Scalar default_value, ToScalar(column.default_value));
  const Type type = id == STARBIT_DECIMAL ? Type::Decimal(column.precision, column.scale)
                                          : Type(static_cast<TypeId>(id));
  return ColumnDefinition{ToName(column.name), type, column.not_null, std::move(default_value)};
}

StatusOr<JoinStep> ToJoinStep(const starbit_join_step& step) {
  return JoinStep{ToName(step.table), ToNames(step.foreign_key)};
}

StatusOr<Filter> ToFilter(const starbit_filter& filter) {
  STARBIT_ASSIGN_OR_RETURN(const uint8_t op,
                           NumberOf(filter.op, STARBIT_IS_NOT_NULL, "starbit_filter_op"));
  STARBIT_ASSIGN_OR_RETURN(auto values, ToScalars(filter.values, filter.value_count));
  return Filter{ToName(filter.column), static_cast<Filter::Op>(op), std::move(values)};
}

StatusOr<DimensionScan> ToDimensionScan(const starbit_table_scan& scan) {
  DimensionScan result{ToName(scan.table), ToNames(scan.foreign_key), ToNames(scan.columns)};
  STARBIT_ASSIGN_OR_RETURN(result.filters,
                           ConvertEach<Filter>(scan.filters, scan.filter_count, ToFilter));
  STARBIT_ASSIGN_OR_RETURN(
      result.dimensions,
      ConvertEach<DimensionScan>(scan.dimensions, scan.dimension_count, ToDimensionScan));
  return result;
}

}  // namespace

std::vector<std::string> ToNames(const char* const* names) {
  std::vector<std::string> list;
  for (; names != nullptr && *names != nullptr; ++names) list.emplace_back(*names);
  return list;
}

StatusOr<std::vector<Scalar>> ToScalars(const starbit_value* values, size_t count) {
  return ConvertEach<Scalar>(values, count, ToScalar);
}

StatusOr<DatabaseOptions> ToDatabaseOptions(const char* const* options) {
  DatabaseOptions result;
  STARBIT_RETURN_IF_ERROR(ForEachOption(options, [&](std::string_view name, const char* text) {
    if (name == "create_if_missing") return ParseOption(name, text, result.create_if_missing);
    if (name == "read_only") return ParseOption(name, text, result.read_only);
    if (name == "use_io_uring") return ParseOption(name, text, result.use_io_uring);
    if (name == "automatic_merges") return ParseOption(name, text, result.automatic_merges);
    if (name == "cache_bytes") return ParseOption(name, text, result.cache_bytes);
    if (name != "lock_timeout_ms") return InvalidArgument("there is no option ", QuoteString(name));
    uint32_t milliseconds = 0;
    Status status = ParseOption(name, text, milliseconds);
    result.lock_timeout = std::chrono::milliseconds(milliseconds);
    return status;
  }));
  return result;
}

StatusOr<WriteOptions> ToWriteOptions(const char* const* options) {
  WriteOptions result;
  STARBIT_RETURN_IF_ERROR(ForEachOption(options, [&](std::string_view name, const char* text) {
    if (name == "create_if_missing") return ParseOption(name, text, result.create_if_missing);
    return InvalidArgument("there is no option ", QuoteString(name));
  }));
  return result;
}

StatusOr<LoadOptions> ToLoadOptions(const char* const* options) {
  LoadOptions result;
  STARBIT_RETURN_IF_ERROR(ForEachOption(
      options, [&](std::string_view name, const char* text) { return result.Set(name, text); }));
  return result;
}

StatusOr<TableDefinition> ToDefinition(const starbit_table_definition& table) {
  STARBIT_ASSIGN_OR_RETURN(
      auto columns, ConvertEach<ColumnDefinition>(table.columns, table.column_count, ToColumn));
  return TableDefinition{ToName(table.name), std::move(columns), ToNames(table.primary_key),
                         ToNames(table.order_by), ToName(table.partition_by)};
}

StatusOr<IndexDefinition> ToDefinition(const starbit_index_definition& index) {
  STARBIT_ASSIGN_OR_RETURN(auto path,
                           ConvertEach<JoinStep>(index.path, index.path_length, ToJoinStep));
  return IndexDefinition{ToName(index.name), ToName(index.table), std::move(path),
                         ToName(index.column)};
}

StatusOr<TableScan> ToScan(const starbit_table_scan& scan) {
  STARBIT_ASSIGN_OR_RETURN(DimensionScan fact, ToDimensionScan(scan));
  if (!fact.foreign_key.empty()) return InvalidArgument("only a dimension has a foreign_key");
  return TableScan{std::move(fact.table), std::move(fact.columns), std::move(fact.filters),
                   std::move(fact.dimensions)};
}

}  // namespace starbit::c
