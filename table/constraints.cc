#include "table/constraints.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <optional>
#include <string>

#include "compute/kernels/bitset.h"
#include "compute/text.h"
#include "compute/utf8.h"
#include "index/key_search.h"
#include "joinindex/table_diff.h"
#include "starbit/status.h"

namespace starbit {
namespace {

std::string DescribeRow(std::span<const Vector> columns, size_t row) {
  constexpr size_t kMostShownCharacters = 200;
  std::string text;
  for (const Vector& column : columns) {
    const std::string value = ToSqlLiteral(column.Get(row));
    const size_t shown = PrefixBytes(value, kMostShownCharacters);
    text +=
        StrCat(text.empty() ? "" : ", ", value.substr(0, shown), shown < value.size() ? "..." : "");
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

// The keys of the live rows of one slice of a part.
struct KeySlice {
  size_t part;
  RowSlice rows;
  std::vector<Vector> values;
  std::vector<uint32_t> slots;
  std::unique_ptr<const KeySet> keys;
};

// Hashes the keys of the parts from `first_part` on, in slices that fit the memory limit, and
// visits those in parallel.
Status ForEachKeySlice(const Snapshot& snapshot, const Table& table, size_t first_part,
                       std::span<const ColumnId> key, const WorkContext& work,
                       absl::FunctionRef<Status(const KeySlice&)> visit) {
  // A key is in a vector and in a hash table.
  const SliceSize size{work.memory.RoomForSlices(), 2, 64};
  std::vector<std::pair<size_t, RowSlice>> slices;
  uint64_t most_bytes = 0;
  for (size_t part = first_part; part < table.parts.size(); ++part) {
    STARBIT_ASSIGN_OR_RETURN(const auto readers,
                             snapshot.OpenColumns(table, table.parts[part], key));
    uint64_t row_bytes = size.extra_row_bytes;
    for (const ColumnReaderPtr& reader : readers)
      row_bytes += size.copies * reader->directory().RowBytes();
    for (const RowSlice rows : CutIntoSlices(readers, size)) {
      slices.emplace_back(part, rows);
      most_bytes = std::max(most_bytes, rows.size() * row_bytes);
    }
  }
  return work.ParallelForWithin(
      slices.size(), most_bytes, [&](size_t task, WorkContext::Share&) -> Status {
        KeySlice slice{slices[task].first, slices[task].second};
        for (const ColumnId column : key) {
          STARBIT_ASSIGN_OR_RETURN(slice.values.emplace_back(),
                                   snapshot.ReadLive(table, table.parts[slice.part], column,
                                                     slice.rows, work.cancellation));
        }
        STARBIT_ASSIGN_OR_RETURN(slice.keys,
                                 KeySet::Hashed(slice.values, slice.slots, work.cancellation));
        return visit(slice);
      });
}

// Visits, in parallel, each part's live rows that come before the slice and have one of its keys.
Status FindEarlierRows(const Snapshot& snapshot, const Table& table, std::span<const ColumnId> key,
                       const KeySlice& slice, const WorkContext& work,
                       absl::FunctionRef<Status(size_t part, RowSpan rows)> visit) {
  return work.ParallelFor(
      slice.part + (slice.rows.begin > 0 ? 1 : 0), [&](size_t part, size_t) -> Status {
        STARBIT_ASSIGN_OR_RETURN(
            const std::vector<uint32_t> rows,
            FindRowsWithKeys(snapshot, table, table.parts[part], key, *slice.keys,
                             {.end = part == slice.part ? slice.rows.begin : kMaxPartRows},
                             work.cancellation));
        return rows.empty() ? OkStatus() : visit(part, rows);
      });
}

std::optional<size_t> FindRepeat(const KeySlice& slice) {
  const uint32_t missing = slice.keys->lookup().missing();
  std::vector<uint64_t> seen(WordsFor(size_t{missing} + 1));
  for (size_t row = 0; row < slice.slots.size(); ++row) {
    const uint32_t slot = slice.slots[row];
    if (slot == missing) continue;
    if (TestBit(seen.data(), slot)) return row;
    SetBit(seen.data(), slot);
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

StatusOr<std::vector<std::vector<uint32_t>>> FindReplacedRows(const Snapshot& snapshot,
                                                              const Table& table, size_t first_part,
                                                              const WorkContext& work) {
  const std::vector<ColumnId>& key = table.schema.primary_key;
  std::vector<std::vector<uint32_t>> replaced(table.parts.size());
  std::mutex mutex;
  STARBIT_RETURN_IF_ERROR(ForEachKeySlice(
      snapshot, table, std::max<size_t>(first_part, 1), key, work, [&](const KeySlice& slice) {
        return FindEarlierRows(snapshot, table, key, slice, work, [&](size_t part, RowSpan rows) {
          const std::lock_guard lock(mutex);
          std::vector<uint32_t> both;
          both.reserve(replaced[part].size() + rows.size());
          std::ranges::set_union(replaced[part], rows, std::back_inserter(both));
          replaced[part] = std::move(both);
          return OkStatus();
        });
      }));
  return replaced;
}

Status CheckUnique(const Snapshot& snapshot, const Table& table, size_t first_part,
                   std::span<const ColumnId> key, const WorkContext& work) {
  return ForEachKeySlice(snapshot, table, first_part, key, work, [&](const KeySlice& slice) {
    if (const auto row = FindRepeat(slice))
      return DuplicateKey(table.schema, key, slice.values, *row);
    return FindEarlierRows(
        snapshot, table, key, slice, work, [&](size_t part, RowSpan rows) -> Status {
          STARBIT_ASSIGN_OR_RETURN(const auto values,
                                   ReadColumns(snapshot, table, {{&table.parts[part], {rows[0]}}},
                                               key, work.cancellation));
          return DuplicateKey(table.schema, key, values, 0);
        });
  });
}

Status ConstraintViolation(const std::string& message) {
  Status status = InvalidArgument(message);
  status.SetPayload(kConstraintViolationPayload, {});
  return status;
}

}  // namespace starbit
