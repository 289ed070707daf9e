#include "query/write/insert_many.h"

#include <array>
#include <numeric>
#include <utility>

#include "compute/vectors/vector_builder.h"
#include "query/bind/binder.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/exec/build_operator.h"
#include "query/exec/run_in_order.h"
#include "query/plan/plan_tree.h"
#include "query/write/apply_statement.h"
#include "table/table_writer.h"

namespace starbit {
namespace {

// Null unless the statement adds rows that it computes from constants alone.
BoundWrite* AsInsertOfConstants(BoundStatement& statement) {
  using Kind = BoundWrite::Kind;
  auto* write = std::get_if<BoundWrite>(&statement);
  if (write == nullptr || (write->kind != Kind::kAppend && write->kind != Kind::kReplace)) {
    return nullptr;
  }
  bool constant = write->plan.sequences.empty() && write->returning.empty();
  ForEachNode(write->plan.root, [&](const PlanPtr& node) {
    constant &= node->kind == PlanKind::kValues || node->kind == PlanKind::kProject;
  });
  return constant ? write : nullptr;
}

// Gathers tiny chunks into ones of a size that is worth holding.
class RowGatherer {
 public:
  RowGatherer(const TableSchema& schema, TableWriter& writer) : schema_(schema), writer_(writer) {}

  Status Add(const Chunk& chunk) {
    for (size_t i = columns_.size(); i < schema_.columns.size(); ++i) {
      columns_.emplace_back(schema_.columns[i].type);
    }
    std::vector<uint32_t> rows(chunk.rows);
    std::iota(rows.begin(), rows.end(), 0);
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(chunk.columns[i], rows);
    return columns_[0].vector().size() < kChunkRows ? OkStatus() : Flush();
  }

  Status Flush() {
    if (columns_.empty()) return OkStatus();
    Chunk chunk{.rows = columns_[0].vector().size()};
    for (const VectorBuilder& column : columns_) chunk.columns.push_back(column.vector());
    columns_.clear();
    return writer_.Append(chunk);
  }

 private:
  const TableSchema& schema_;
  TableWriter& writer_;
  std::vector<VectorBuilder> columns_;
};

}  // namespace

Status InParameterSet(const Status& status, size_t position) {
  return status.ok() ? status : WithContext(status, StrCat("parameter set ", position + 1));
}

StatusOr<std::optional<uint64_t>> InsertMany(const ParsedStatement& parsed,
                                             const ParameterSets& sets, Edit& edit,
                                             StatementRun& run) {
  const SnapshotCatalog catalog(run.snapshot());
  const BindSession session = run.binding();
  const auto bind = [&](size_t position) -> StatusOr<BoundStatement> {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, sets.get(position));
    return Bind(parsed, catalog, values, session);
  };
  StatusOr<BoundStatement> first = bind(0);
  STARBIT_RETURN_IF_ERROR(InParameterSet(first.status(), 0));
  const BoundWrite* target = AsInsertOfConstants(*first);
  if (target == nullptr) return std::nullopt;

  TableWriter writer(edit, target->table,
                     target->kind == BoundWrite::Kind::kReplace
                         ? TableWriter::OnDuplicateKey::kReplace
                         : TableWriter::OnDuplicateKey::kFail);
  RowGatherer gatherer(catalog.table(target->table).schema, writer);
  const Settings settings;
  uint64_t rows = 0;
  std::vector<Chunk> chunks;
  const auto compute = [&](size_t position) -> Status {
    STARBIT_ASSIGN_OR_RETURN(const BoundStatement bound, bind(position));
    const Plan& plan = std::get<BoundWrite>(bound).plan;
    const ExecContext context{plan, settings, edit.work, run.counters(), &edit.before};
    const OperatorPtr source = BuildOperator(*plan.root, context);
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, source->Prepare());
    return RunInOrder(*source, tasks, edit.work, [&](const Chunk& chunk) {
      chunks.push_back(chunk);
      return OkStatus();
    });
  };
  for (size_t position = 0; position < sets.count; ++position) {
    STARBIT_RETURN_IF_ERROR(InParameterSet(compute(position), position));
    for (const Chunk& chunk : std::exchange(chunks, {})) {
      run.ReportWritten(rows += chunk.rows);
      STARBIT_RETURN_IF_ERROR(gatherer.Add(chunk));
    }
  }
  STARBIT_RETURN_IF_ERROR(gatherer.Flush());
  STARBIT_RETURN_IF_ERROR(FinishWrite(*target, writer, run));
  return rows;
}

}  // namespace starbit
