#include "query/exec/scan/counts_from_index.h"

#include <algorithm>
#include <vector>

#include "compute/aggregate/aggregation.h"
#include "index/index_reader.h"
#include "joinindex/change_log.h"
#include "query/exec/scan/attribute_gatherer.h"
#include "query/exec/scan/row_finder.h"

namespace starbit {
namespace {

const Offers kNothingOffered;

bool CountsRows(const AggregateCall& call) {
  return call.kind == AggregateKind::kCount && call.argument == nullptr && call.filter == nullptr;
}

// Of the indexes on the scan's one output, one with the least to correct.
const Index* FindIndexOfOutput(const ScanInput& input, ColumnId output) {
  std::vector<JoinHop> path;
  const ScanNode* hop = &input.node;
  const auto view = [&] { return ScanInput{*hop, input.offers, input.context}; };
  for (; !hop->dimensions.empty(); hop = hop->dimensions[0].scan.get()) {
    const Dimension& dimension = hop->dimensions[0];
    if (!hop->filters.empty() || hop->dimensions.size() > 1 ||
        dimension.keeps_unmatched != input.node.dimensions[0].keeps_unmatched) {
      return nullptr;
    }
    path.push_back({view().SourcesOf(dimension.foreign_key).value(), dimension.scan->table});
  }
  const Settings& settings = input.context.settings;
  const bool is_allowed = path.empty() ? settings.use_bitmap_indexes
                                       : settings.join_strategy <= JoinStrategy::kJoinIndex;
  if (!is_allowed || !hop->filters.empty()) return nullptr;
  const Index* best = nullptr;
  for (const Index& index : input.table().indexes) {
    if (index.schema.path != path || index.schema.column != view().SourceOf(output)) continue;
    if (best == nullptr || index.log.size() < best->log.size()) best = &index;
  }
  return best;
}

class CountsFromIndex final : public Operator {
 public:
  CountsFromIndex(const AggregateNode& node, const Index& index, const ExecContext& context)
      : node_(node),
        index_(index),
        input_{*node.inputs[0]->As<ScanNode>(), kNothingOffered, context},
        counts_({{node.groups[0].expr->type}, {{AggregateKind::kCount}}}, context.work) {}

  StatusOr<size_t> Prepare() override {
    std::vector<uint32_t> inexact;
    const std::vector<Part>& parts = input_.table().parts;
    for (uint32_t position = 0; position < parts.size(); ++position) {
      STARBIT_RETURN_IF_ERROR(input_.context.CheckRunning());
      if (parts[position].deleted_rows > 0 || !PendingEntries(index_, parts[position]).empty()) {
        inexact.push_back(position);
      } else {
        STARBIT_RETURN_IF_ERROR(AddSizes(parts[position]));
      }
    }
    if (!inexact.empty()) STARBIT_RETURN_IF_ERROR(AddRows(inexact));
    return counts_.Finish();
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    return counts_.EmitPiece(task, [&](const Chunk& groups) {
      Chunk chunk = groups;
      chunk.columns.resize(1 + node_.aggregates.size(), groups.columns[1]);
      return emit(chunk);
    });
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  Status AddSizes(const Part& part) {
    QueryCounters& counters = input_.context.counters;
    ++(index_.schema.is_join_index() ? counters.join_index_uses : counters.bitmap_index_uses);
    STARBIT_ASSIGN_OR_RETURN(const auto reader,
                             IndexReader::Open(input_.snapshot(), part, index_.schema.id));
    STARBIT_ASSIGN_OR_RETURN(const Chunk sizes, reader->ReadSizes());
    // Under a left join, the rows without a dimension row count as NULL.
    const std::vector<Dimension>& dimensions = input_.node.dimensions;
    const size_t entries =
        sizes.rows - (!dimensions.empty() && dimensions[0].keeps_unmatched ? 0 : 1);
    std::vector<uint32_t> present;
    for (uint32_t entry = 0; entry < entries; ++entry) {
      if (sizes.columns[1].data<int64_t>()[entry] > 0) present.push_back(entry);
    }
    return present.empty() ? OkStatus() : counts_.Merge(0, sizes.Take(present));
  }

  Status AddRows(RowSpan parts) {
    AttributeGatherer gatherer(input_);
    STARBIT_ASSIGN_OR_RETURN(const auto finder,
                             RowFinder::Plan(input_, gatherer.fact_columns(), parts));
    STARBIT_RETURN_IF_ERROR(gatherer.Load());
    const Vector star;
    const AggregateInput all_rows{&star};
    return input_.context.work.ParallelFor(finder->tasks(), [&](size_t task, size_t worker) {
      return finder->Run(task, worker, [&](Chunk& chunk) {
        gatherer.Apply(chunk);
        return counts_.Add(worker, chunk, {&all_rows, 1});
      });
    });
  }

  const AggregateNode& node_;
  const Index& index_;
  const ScanInput input_;
  Aggregation counts_;
};

}  // namespace

const Index* FindCountingIndex(const AggregateNode& node, const ExecContext& context) {
  const auto* scan = node.inputs[0]->As<ScanNode>();
  if (!context.settings.optimizer || scan == nullptr || scan->outputs.size() != 1 ||
      node.groups.size() != 1 || node.groups[0].expr->kind != ExprKind::kColumn ||
      !node.grouping_sets.empty() || node.phase != AggregatePhase::kWhole ||
      !std::all_of(node.aggregates.begin(), node.aggregates.end(), CountsRows)) {
    return nullptr;
  }
  return FindIndexOfOutput({*scan, kNothingOffered, context}, scan->outputs[0]);
}

OperatorPtr MakeCountsFromIndex(const AggregateNode& node, const Index& index,
                                const ExecContext& context) {
  return std::make_unique<CountsFromIndex>(node, index, context);
}

}  // namespace starbit
