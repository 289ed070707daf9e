#include "query/catalog/system_tables.h"

#include <array>
#include <set>

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "compute/aggregate/aggregate_kind.h"
#include "compute/expr/expr_builder.h"
#include "compute/text/text.h"
#include "compute/window/window_function.h"
#include "joinindex/index_health.h"
#include "query/catalog/index_text.h"
#include "query/catalog/listing.h"

namespace starbit {
namespace {

using listing::Count, listing::kCount, listing::kText, listing::Rows, listing::SchemaName,
    listing::Text;

std::string NamesOf(const TableSchema& schema, std::span<const ColumnId> columns) {
  return absl::StrJoin(columns, ", ", [&](std::string* out, ColumnId column) {
    *out += QuoteName(schema.column(column).name);
  });
}

// Several indexes may share a file.
uint64_t IndexBytes(const Part& part) {
  std::set<uint64_t> files;
  uint64_t bytes = 0;
  for (const PartIndex& index : part.indexes) {
    if (files.insert(index.file.name.id).second) bytes += index.file.bytes;
  }
  return bytes;
}

StatusOr<SystemTable> Tables(const Snapshot& snapshot) {
  Rows rows({{"name", kText},
             {"rows", kCount},
             {"deleted_rows", kCount},
             {"parts", kCount},
             {"bytes", kCount},
             {"index_bytes", kCount},
             {"primary_key", kText},
             {"sort_key", kText},
             {"partition_by", kText},
             {"cluster_by", kText},
             {"schema_name", kText}});
  for (const Table& table : snapshot.manifest().tables) {
    const TableSchema& schema = table.schema;
    uint64_t deleted_rows = 0;
    uint64_t bytes = 0;
    uint64_t index_bytes = 0;
    for (const Part& part : table.parts) {
      deleted_rows += part.deleted_rows;
      bytes += part.file.bytes + part.deletions.bytes;
      index_bytes += IndexBytes(part);
    }
    rows.Add({Text(schema.name), Count(table.live_rows()), Count(deleted_rows),
              Count(table.parts.size()), Count(bytes), Count(index_bytes),
              Text(NamesOf(schema, schema.primary_key)), Text(NamesOf(schema, schema.sort_key)),
              Text(schema.partition_by ? schema.Format(*schema.partition_by) : ""),
              Text(table.ClusterKeysText()), SchemaName(table.schema.schema_name)});
  }
  return std::move(rows).Finish();
}

StatusOr<SystemTable> Columns(const Snapshot& snapshot) {
  Rows rows({{"table_name", kText},
             {"name", kText},
             {"position", kCount},
             {"type", kText},
             {"nullable", TypeId::kBoolean},
             {"bytes", kCount},
             {"encodings", kText},
             {"schema_name", kText}});
  for (const Table& table : snapshot.manifest().tables) {
    for (const ColumnSchema& column : table.schema.columns) {
      uint64_t bytes = 0;
      std::set<std::string> encodings;
      for (const Part& part : table.parts) {
        STARBIT_ASSIGN_OR_RETURN(const auto file, snapshot.OpenFile(part.file));
        if (const Section* section = file->Find(column.id)) bytes += section->bytes();
        STARBIT_ASSIGN_OR_RETURN(const auto reader, snapshot.OpenColumn(table, part, column.id));
        encodings.merge(std::set<std::string>(
            absl::StrSplit(reader->directory().DescribeEncodings(), ", ", absl::SkipEmpty())));
      }
      const std::string length =
          column.max_characters > 0 ? StrCat("(", column.max_characters, ")") : "";
      rows.Add({Text(table.schema.name), Text(column.name),
                Count(table.schema.PositionOf(column.id) + 1),
                Text(column.type.ToString() + length), Value::Boolean(!column.not_null),
                Count(bytes), Text(absl::StrJoin(encodings, ", ")),
                SchemaName(table.schema.schema_name)});
    }
  }
  return std::move(rows).Finish();
}

StatusOr<SystemTable> Parts(const Snapshot& snapshot) {
  Rows rows({{"table_name", kText},
             {"name", kText},
             {"partition_value", kText},
             {"rows", kCount},
             {"deleted_rows", kCount},
             {"granules", kCount},
             {"bytes", kCount},
             {"index_bytes", kCount},
             {"schema_name", kText}});
  for (const Table& table : snapshot.manifest().tables) {
    for (const Part& part : table.parts) {
      const Value& partition = part.partition;
      rows.Add({Text(table.schema.name), Text(part.file.name.ToString()),
                partition.is_null() ? Value::Null(kText) : Value::Varchar(ToText(partition)),
                Count(part.live_rows()), Count(part.deleted_rows),
                Count((part.rows - 1) / part.granule_rows + 1),
                Count(part.file.bytes + part.deletions.bytes), Count(IndexBytes(part)),
                SchemaName(table.schema.schema_name)});
    }
  }
  return std::move(rows).Finish();
}

// Such as "customer.c_city".
std::string IndexedColumn(const Manifest& manifest, const Table& table, const IndexSchema& index) {
  const TableSchema& owner =
      index.is_join_index() ? manifest.table(index.path.back().dimension).schema : table.schema;
  return StrCat(owner.SqlName(), ".", QuoteName(owner.column(index.column).name));
}

void AddAggregateIndex(const Table& table, const AggregateIndex& index, Rows& rows) {
  constexpr std::array kReasons = {"too few rows for each cell", "an expression fails for a row",
                                   "too little memory"};
  uint64_t bytes = 0;
  uint64_t cells = 0;
  uint64_t parts_without = 0;
  std::set<std::string> reasons;
  for (const Part& part : table.parts) {
    const PartIndex& own = part.index(index.id);
    bytes += own.file.bytes;
    cells += own.cells;
    if (own.cells > 0) continue;
    ++parts_without;
    reasons.insert(kReasons[static_cast<size_t>(own.no_cells)]);
  }
  const Value none = Value::Null(kCount);
  rows.Add({Text(table.schema.name), Text(index.name), Text("aggregate"), Text(""), Text(""),
            Count(bytes), none, none, none, Text(KeysText(table, index)),
            Text(MeasuresText(table, index)), Count(cells), Count(parts_without),
            Text(absl::StrJoin(reasons, ", ")), SchemaName(table.schema.schema_name)});
}

StatusOr<SystemTable> Indexes(const Snapshot& snapshot) {
  Rows rows({{"table_name", kText},
             {"name", kText},
             {"kind", kText},
             {"indexed_column", kText},
             {"foreign_key", kText},
             {"bytes", kCount},
             {"orphan_rows", kCount},
             {"stale_rows", kCount},
             {"logged_keys", kCount},
             {"keys", kText},
             {"measures", kText},
             {"cells", kCount},
             {"parts_without_cells", kCount},
             {"why_no_cells", kText},
             {"schema_name", kText}});
  const WorkContext work{.memory = MemoryBudget(snapshot.directory().demand.LargestLimit())};
  for (const Table& table : snapshot.manifest().tables) {
    for (const Index& index : table.indexes) {
      const bool is_join = index.schema.is_join_index();
      STARBIT_ASSIGN_OR_RETURN(const IndexHealth health,
                               MeasureIndex(snapshot, table, index, work));
      rows.Add({Text(table.schema.name), Text(index.schema.name), Text(is_join ? "join" : "bitmap"),
                Text(IndexedColumn(snapshot.manifest(), table, index.schema)),
                Text(is_join ? NamesOf(table.schema, index.schema.OwnColumns()) : ""),
                Count(health.bytes), Count(health.orphan_rows), Count(health.stale_rows),
                Count(health.logged_keys), Text(""), Text(""), Value::Null(kCount),
                Value::Null(kCount), Text(""), SchemaName(table.schema.schema_name)});
    }
    for (const AggregateIndex& index : table.aggregates) AddAggregateIndex(table, index, rows);
  }
  return std::move(rows).Finish();
}

StatusOr<SystemTable> ForeignKeys(const Snapshot& snapshot) {
  Rows rows({{"table_name", kText},
             {"name", kText},
             {"columns", kText},
             {"parent_table", kText},
             {"parent_columns", kText},
             {"enforced", TypeId::kBoolean},
             {"schema_name", kText},
             {"parent_schema_name", kText}});
  for (const Table& table : snapshot.manifest().tables) {
    for (const Constraint& constraint : table.schema.Constraints()) {
      if (constraint.kind != Constraint::Kind::kForeignKey) continue;
      const ForeignKey& key = table.schema.foreign_keys[constraint.position];
      const TableSchema& parent = snapshot.manifest().table(key.ParentOf(table.id)).schema;
      rows.Add({Text(table.schema.name), Text(constraint.name),
                Text(NamesOf(table.schema, key.columns)), Text(parent.name),
                Text(NamesOf(parent, key.parent_key)), Value::Boolean(key.is_enforced),
                SchemaName(table.schema.schema_name), SchemaName(parent.schema_name)});
    }
  }
  return std::move(rows).Finish();
}

StatusOr<SystemTable> FailedMerges(const Snapshot& snapshot) {
  Rows rows({{"table_name", kText},
             {"attempts", kCount},
             {"last_time", TypeId::kTimestamp},
             {"last_error", kText},
             {"schema_name", kText}});
  for (const Table& table : snapshot.manifest().tables) {
    const auto failure = snapshot.directory().merge_failures.Find(table.id);
    if (!failure) continue;
    // A path in the message need not be UTF-8.
    const std::string_view error = MessageOf(failure->last_error);
    rows.Add({Text(table.schema.name), Count(failure->attempts),
              Value::Of(TypeId::kTimestamp, failure->last_time),
              IsValidUtf8(error) ? Text(error) : Text(absl::CHexEscape(ToAbsl(error))),
              SchemaName(table.schema.schema_name)});
  }
  return std::move(rows).Finish();
}

StatusOr<SystemTable> Functions(const Snapshot& /*snapshot*/) {
  Rows rows({{"name", kText}, {"kind", kText}});
  for (const std::string_view name : FunctionNames()) rows.Add({Text(name), Text("scalar")});
  for (const std::string_view name : AggregateNames()) rows.Add({Text(name), Text("aggregate")});
  for (const std::string_view name : WindowFunctionNames()) rows.Add({Text(name), Text("window")});
  return std::move(rows).Finish();
}

struct Maker {
  const char* name;
  StatusOr<SystemTable> (*make)(const Snapshot&);
};

constexpr auto kMakers = std::to_array<Maker>({{"tables", Tables},
                                               {"columns", Columns},
                                               {"parts", Parts},
                                               {"indexes", Indexes},
                                               {"foreign_keys", ForeignKeys},
                                               {"failed_merges", FailedMerges},
                                               {"functions", Functions}});

}  // namespace

StatusOr<SystemTable> MakeSystemTable(const Snapshot& snapshot, std::string_view name) {
  std::vector<std::string> names;
  for (const Maker& maker : kMakers) {
    if (SameName(maker.name, name)) return maker.make(snapshot);
    names.emplace_back(maker.name);
  }
  return absl::NotFoundError(StrCat("there is no table system.", QuoteName(name),
                                    "; the system tables are ", absl::StrJoin(names, ", ")));
}

}  // namespace starbit
