#include "table/constraints.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <string>

#include "compute/kernels/bitset.h"
#include "compute/text.h"
#include "index/key_search.h"
#include "starbit/status.h"

namespace starbit {
namespace {

std::string DescribeRow(std::span<const Vector> columns, size_t row) {
  std::string text;
  for (const Vector& column : columns) {
    text += StrCat(text.empty() ? "" : ", ", ToSqlLiteral(column.Get(row)));
  }
  return StrCat("(", text, ")");
}

Status DuplicateKey(const TableSchema& schema, std::span<const ColumnId> key,
                    std::span<const Vector> values, size_t row) {
  std::string names;
  for (const ColumnId column : key) {
    names += StrCat(names.empty() ? "" : ", ", QuoteName(schema.column(column).name));
  }
  const bool is_primary =
      std::equal(key.begin(), key.end(), schema.primary_key.begin(), schema.primary_key.end());
  return ConstraintViolation(StrCat("duplicate ", is_primary ? "primary" : "unique", " key (",
                                    names, ") = ", DescribeRow(values, row), " in table ",
                                    QuoteName(schema.name)));
}

StatusOr<std::vector<Vector>> ReadKeys(const Snapshot& snapshot, const Table& table,
                                       const Part& part, std::span<const ColumnId> key) {
  std::vector<Vector> values;
  for (const ColumnId column : key) {
    STARBIT_ASSIGN_OR_RETURN(values.emplace_back(), snapshot.ReadLive(table, part, column));
  }
  return values;
}

std::optional<size_t> FindRepeat(std::span<const Vector> keys) {
  const KeyLookup lookup(keys);
  std::vector<uint32_t> slots(keys[0].size());
  lookup.Find(keys, slots.data());
  std::vector<uint64_t> seen(WordsFor(size_t{lookup.missing()} + 1));
  for (size_t row = 0; row < slots.size(); ++row) {
    if (slots[row] == lookup.missing()) continue;
    if (TestBit(seen.data(), slots[row])) return row;
    SetBit(seen.data(), slots[row]);
  }
  return std::nullopt;
}

}  // namespace

Status CheckRows(const TableSchema& schema, const Chunk& rows) {
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    const ColumnSchema& column = schema.columns[i];
    if (!column.not_null && column.max_characters == 0) continue;
    const Vector values = rows.columns[i].Flatten();
    const auto where = [&] {
      return StrCat("column ", QuoteName(column.name), " of table ", QuoteName(schema.name));
    };
    for (size_t row = 0; column.not_null && values.nulls() != nullptr && row < rows.rows; ++row) {
      if (!values.IsNull(row)) continue;
      return ConstraintViolation(StrCat("NULL in ", where(), ", which is NOT NULL; the row is ",
                                        DescribeRow(rows.columns, row)));
    }
    for (size_t row = 0; column.max_characters > 0 && row < rows.rows; ++row) {
      const std::string_view text = values.data<std::string_view>()[row];
      if (text.size() <= column.max_characters || values.IsNull(row) ||
          CountCharacters(text) <= column.max_characters) {
        continue;
      }
      return ConstraintViolation(StrCat(QuoteString(text), " is too long for ", where(),
                                        ", which is VARCHAR(", column.max_characters, ")"));
    }
  }
  return OkStatus();
}

StatusOr<std::vector<std::vector<uint32_t>>> FindEarlierKeys(const Snapshot& snapshot,
                                                             const Table& table, size_t position,
                                                             std::span<const ColumnId> key,
                                                             const WorkContext& work) {
  std::vector<std::vector<uint32_t>> found(position);
  if (position == 0) return found;
  STARBIT_ASSIGN_OR_RETURN(const auto values,
                           ReadKeys(snapshot, table, table.parts[position], key));
  const KeySet keys(values);
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(position, [&](size_t i, size_t) -> Status {
    STARBIT_ASSIGN_OR_RETURN(
        found[i], FindRowsWithKeys(snapshot, table, table.parts[i], key, keys, DeletedRows::kSkip));
    return OkStatus();
  }));
  return found;
}

Status CheckUnique(const Snapshot& snapshot, const Table& table, size_t first_part,
                   std::span<const ColumnId> key, const WorkContext& work) {
  return work.ParallelFor(table.parts.size() - first_part, [&](size_t task, size_t) -> Status {
    const size_t position = first_part + task;
    STARBIT_ASSIGN_OR_RETURN(auto values, ReadKeys(snapshot, table, table.parts[position], key));
    if (const auto row = FindRepeat(values)) return DuplicateKey(table.schema, key, values, *row);

    STARBIT_ASSIGN_OR_RETURN(const auto found,
                             FindEarlierKeys(snapshot, table, position, key, work));
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i].empty()) continue;
      for (size_t k = 0; k < key.size(); ++k) {
        STARBIT_ASSIGN_OR_RETURN(values[k], snapshot.ReadRows(table, table.parts[i], key[k],
                                                              RowSpan(found[i]).first(1)));
      }
      return DuplicateKey(table.schema, key, values, 0);
    }
    return OkStatus();
  });
}

Status ConstraintViolation(const std::string& message) {
  Status status = InvalidArgument(message);
  status.SetPayload(kConstraintViolationPayload, {});
  return status;
}

}  // namespace starbit
