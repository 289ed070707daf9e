// The side of a connection that needs no SQL.

#include <utility>

#include "api/session.h"
#include "api/statement_text.h"
#include "formats/arrow/stream_reader.h"
#include "formats/row_mapper.h"
#include "query/bind/binder.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/write/apply_statement.h"
#include "table/table_writer.h"

namespace starbit {
namespace {

Status ApplyText(const StatementText& text, Edit& edit, Execution& execution) {
  return WithoutPosition([&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(text.sql, {}));
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(text.parameters));
    STARBIT_ASSIGN_OR_RETURN(BoundStatement bound,
                             Bind(parsed, SnapshotCatalog(edit.before), values));
    return ApplyStatement(std::move(bound), edit, execution);
  }());
}

// Runs the statement that `describe` makes from the catalog which it will change.
Status WriteDescribed(const std::unique_ptr<Session>& owner,
                      absl::FunctionRef<StatusOr<StatementText>(const Catalog&)> describe) {
  return WithSession(owner, [&](Session& session) {
    return session.Write([&](Edit& edit, Execution& execution) -> Status {
      STARBIT_ASSIGN_OR_RETURN(const StatementText text, describe(SnapshotCatalog(edit.before)));
      return ApplyText(text, edit, execution);
    });
  });
}

// An append or an overwrite, whatever its rows come from.
struct RowWrite {
  using Consumer = absl::FunctionRef<Status(const Chunk&)>;
  // Passes on the rows as those of the given table.
  using Producer = absl::FunctionRef<Status(const TableSchema&, const WorkContext&, Consumer)>;

  StatusOr<const Table*> FindOrCreate(std::span<const Field> fields, Edit& edit,
                                      Execution& execution) const {
    if (options.create_if_missing && SnapshotCatalog(edit.before).FindTable(table) == nullptr) {
      TableDefinition definition{.name = std::string(table)};
      for (const Field& field : fields) {
        const bool is_untyped = field.type.id == TypeId::kNull;
        definition.columns.push_back({field.name, is_untyped ? TypeId::kVarchar : field.type});
      }
      STARBIT_ASSIGN_OR_RETURN(const StatementText text, CreateTableText(definition));
      STARBIT_RETURN_IF_ERROR(ApplyText(text, edit, execution));
      return &edit.after.tables[edit.after.tables.size() - 1];
    }
    return FindNamedTable(SnapshotCatalog(edit.before), table);
  }

  StatusOr<uint64_t> Run(Session& session, std::span<const Field> fields, Producer produce) const {
    uint64_t rows = 0;
    STARBIT_RETURN_IF_ERROR(session.Write([&](Edit& edit, Execution& execution) -> Status {
      STARBIT_ASSIGN_OR_RETURN(const Table* target, FindOrCreate(fields, edit, execution));
      TableWriter writer(edit, target->id);
      if (overwrite) writer.DeleteAll();
      STARBIT_RETURN_IF_ERROR(produce(target->schema, edit.work, [&](const Chunk& chunk) {
        execution.ReportWritten(rows += chunk.rows);
        return writer.Append(chunk);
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
      return Run(session, batches.empty() ? std::span<const Field>() : batches[0].fields(),
                 produce);
    });
  }

  StatusOr<uint64_t> From(ArrowArrayStream* stream) const {
    Owned<ArrowArrayStream> owned = stream == nullptr ? Owned<ArrowArrayStream>() : Owned(stream);
    return WithSession(owner, [&](Session& session) -> StatusOr<uint64_t> {
      STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader reader, ArrowStreamReader::Open(owned.get()));
      return Run(session, reader.fields(),
                 [&](const TableSchema& schema, const WorkContext& work, Consumer consume) {
                   return reader.ReadAs(schema, work, consume);
                 });
    });
  }

  const std::unique_ptr<Session>& owner;
  std::string_view table;
  WriteOptions options;
  bool overwrite = false;
};

}  // namespace

Status Connection::CreateTable(const TableDefinition& table) {
  return WriteDescribed(session_, [&](const Catalog&) { return CreateTableText(table); });
}

Status Connection::CreateIndex(const IndexDefinition& index) {
  return WriteDescribed(session_,
                        [&](const Catalog& catalog) { return CreateIndexText(index, catalog); });
}

Status Connection::ClusterBy(std::string_view table, const std::vector<std::string>& keys) {
  return WriteDescribed(session_, [&](const Catalog&) { return ClusterByText(table, keys); });
}

Status Connection::Truncate(std::string_view table) {
  return WriteDescribed(session_, [&](const Catalog&) { return TruncateText(table); });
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
    STARBIT_ASSIGN_OR_RETURN(const StatementText text, ScanText(scan, SnapshotCatalog(snapshot)));
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(text.sql, {}));
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(text.parameters));
    return session.Run(parsed, values, std::move(snapshot));
  });
  if (result.ok()) return result;
  return Guard([&] { return WithoutPosition(result.status()); });
}

}  // namespace starbit
