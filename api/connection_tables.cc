// The side of a connection that needs no SQL.

#include <utility>

#include "api/session.h"
#include "api/statement_text.h"
#include "formats/arrow/stream_reader.h"
#include "formats/row_mapper.h"
#include "query/bind/binder.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/write/apply_statement.h"
#include "table/generated_values.h"
#include "table/table_writer.h"

namespace starbit {
namespace {

Status ApplyText(const StatementText& text, Edit& edit, Execution& execution) {
  return WithoutPosition([&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(text.sql, {}));
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(text.parameters));
    STARBIT_ASSIGN_OR_RETURN(
        BoundStatement bound,
        Bind(parsed, SnapshotCatalog(execution.snapshot()), values, execution.binding()));
    return ApplyStatement(std::move(bound), edit, execution);
  }());
}

// Runs the statement on `table` that `describe` makes from the names which it will change.
Status WriteDescribed(const std::unique_ptr<Session>& owner, std::string_view table,
                      absl::FunctionRef<StatusOr<StatementText>(const NameResolver&)> describe,
                      WriteTarget::Kind kind = WriteTarget::Kind::kTableOrView) {
  const auto change = [&](Edit& edit, Execution& execution, const NameResolver& names) -> Status {
    STARBIT_ASSIGN_OR_RETURN(const StatementText text, describe(names));
    return ApplyText(text, edit, execution);
  };
  return WithSession(owner, [&](Session& session) { return session.Write(table, change, kind); });
}

// An append or an overwrite, whatever its rows come from.
struct RowWrite {
  using Consumer = absl::FunctionRef<Status(const Chunk&)>;
  // Passes on the rows as those of the given table.
  using Producer = absl::FunctionRef<Status(const TableSchema&, const WorkContext&, Consumer)>;

  StatusOr<const Table*> FindOrCreate(std::span<const Field> fields, Edit& edit,
                                      Execution& execution, const NameResolver& names) const {
    const auto [stored, view] = names.Find(names.Split(table));
    if (options.create_if_missing && view != nullptr)
      return InvalidArgument(QuoteName(table), " is a view, not a table");
    if (options.create_if_missing && stored == nullptr) {
      TableDefinition definition{.name = std::string(table)};
      for (const Field& field : fields) {
        const bool is_untyped = field.type.id == TypeId::kNull;
        definition.columns.push_back({field.name, is_untyped ? TypeId::kVarchar : field.type});
      }
      STARBIT_ASSIGN_OR_RETURN(const StatementText text, CreateTableText(definition, names));
      STARBIT_RETURN_IF_ERROR(ApplyText(text, edit, execution));
      return &edit.after.tables[edit.after.tables.size() - 1];
    }
    return FindNamedTable(names, table);
  }

  StatusOr<uint64_t> Run(Session& session, std::span<const Field> fields, Producer produce,
                         bool is_repeatable) const {
    uint64_t rows = 0;
    STARBIT_RETURN_IF_ERROR(session.Write(
        table, [&](Edit& edit, Execution& execution, const NameResolver& names) -> Status {
          rows = 0;
          if (!is_repeatable) execution.ForbidRepeat();
          STARBIT_ASSIGN_OR_RETURN(const Table* target,
                                   FindOrCreate(fields, edit, execution, names));
          const TableSchema schema = WithOpenGeneratedColumns(target->schema);
          TableWriter writer(edit, target->id);
          if (overwrite) writer.DeleteAll();
          STARBIT_RETURN_IF_ERROR(produce(schema, edit.work, [&](const Chunk& chunk) -> Status {
            execution.ReportWritten(rows += chunk.rows);
            STARBIT_ASSIGN_OR_RETURN(const Chunk whole, WithGeneratedValues(edit, schema, chunk));
            return writer.Append(whole);
          }));
          return writer.Finish();
        }));
    return rows;
  }

  StatusOr<uint64_t> From(std::span<const Batch> batches) const {
    const auto produce = [&](const TableSchema& schema, const WorkContext& work,
                             Consumer consume) -> Status {
      for (const Batch& batch : batches) {
        STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
        STARBIT_ASSIGN_OR_RETURN(const RowMapper mapper, RowMapper::Make(batch.fields(), schema));
        STARBIT_ASSIGN_OR_RETURN(const Chunk rows, mapper.Map(ApiAccess::RowsOf(batch), work));
        STARBIT_RETURN_IF_ERROR(consume(rows));
      }
      return OkStatus();
    };
    return WithSession(owner, [&](Session& session) {
      return Run(session, batches.empty() ? std::span<const Field>() : batches[0].fields(), produce,
                 /*is_repeatable=*/true);
    });
  }

  StatusOr<uint64_t> From(ArrowArrayStream* stream) const {
    Owned<ArrowArrayStream> owned = stream == nullptr ? Owned<ArrowArrayStream>() : Owned(stream);
    return WithSession(owner, [&](Session& session) -> StatusOr<uint64_t> {
      STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader reader, ArrowStreamReader::Open(owned.get()));
      for (size_t i = 0; i < reader.fields().size() && !session.settings().time_zone.empty(); ++i)
        reader.Prefer(i, TypeId::kTimestampTz);
      return Run(
          session, reader.fields(),
          [&](const TableSchema& schema, const WorkContext& work, Consumer consume) {
            return reader.ReadAs(schema, work, consume);
          },
          /*is_repeatable=*/false);
    });
  }

  const std::unique_ptr<Session>& owner;
  std::string_view table;
  WriteOptions options;
  bool overwrite = false;
};

}  // namespace

Status Connection::CreateTable(const TableDefinition& table) {
  return WriteDescribed(
      session_, table.name,
      [&](const NameResolver& names) { return CreateTableText(table, names); },
      WriteTarget::Kind::kNew);
}

Status Connection::CreateIndex(const IndexDefinition& index) {
  return WriteDescribed(session_, index.table,
                        [&](const NameResolver& names) { return CreateIndexText(index, names); });
}

Status Connection::ClusterBy(std::string_view table, const std::vector<std::string>& keys) {
  return WriteDescribed(session_, table, [&](const NameResolver& names) {
    return ClusterByText(table, keys, names);
  });
}

Status Connection::Truncate(std::string_view table) {
  return WriteDescribed(session_, table,
                        [&](const NameResolver& names) { return TruncateText(table, names); });
}

StatusOr<uint64_t> Connection::Append(std::string_view table, std::span<const Batch> batches,
                                      const WriteOptions& options) {
  return RowWrite{session_, table, options}.From(batches);
}

StatusOr<uint64_t> Connection::Append(std::string_view table, const Batch& batch,
                                      const WriteOptions& options) {
  return Append(table, std::span(&batch, 1), options);
}

StatusOr<uint64_t> Connection::Append(std::string_view table, ArrowArrayStream* stream,
                                      const WriteOptions& options) {
  return RowWrite{session_, table, options}.From(stream);
}

StatusOr<uint64_t> Connection::Overwrite(std::string_view table, std::span<const Batch> batches,
                                         const WriteOptions& options) {
  return RowWrite{session_, table, options, /*overwrite=*/true}.From(batches);
}

StatusOr<uint64_t> Connection::Overwrite(std::string_view table, const Batch& batch,
                                         const WriteOptions& options) {
  return Overwrite(table, std::span(&batch, 1), options);
}

StatusOr<uint64_t> Connection::Overwrite(std::string_view table, ArrowArrayStream* stream,
                                         const WriteOptions& options) {
  return RowWrite{session_, table, options, /*overwrite=*/true}.From(stream);
}

StatusOr<Result> Connection::Scan(const TableScan& scan) {
  StatusOr<Result> result = WithSession(session_, [&](Session& session) -> StatusOr<Result> {
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, session.CurrentSnapshot());
    STARBIT_ASSIGN_OR_RETURN(const StatementText text,
                             ScanText(scan, session.NamesIn(SnapshotCatalog(snapshot))));
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(text.sql, {}));
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(text.parameters));
    return session.Run(parsed, values, std::move(snapshot));
  });
  if (result.ok()) return result;
  return Guard([&] { return WithoutPosition(result.status()); });
}

}  // namespace starbit
