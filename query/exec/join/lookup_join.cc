#include "query/exec/join/lookup_join.h"

#include <algorithm>

#include "joinindex/dimension_image.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/exec/build_operator.h"
#include "query/exec/forward_offers.h"
#include "query/exec/projection.h"
#include "query/plan/lookup_join.h"

namespace starbit {
namespace {

class LookupJoin final : public Operator {
 public:
  LookupJoin(const JoinNode& node, std::span<const ExprPtr> keys, const ExecContext& context)
      : node_(node),
        context_(context),
        layout_(node.inputs[0]->Outputs()),
        input_(BuildOperator(*node.inputs[0], context)),
        keys_(keys, layout_, context.EvaluationMemory()) {}

  void OfferFilter(const ExprPtr& predicate) override {
    if (AreOfInput(ColumnsOf(*predicate))) input_->OfferFilter(predicate);
  }
  void OfferBound(const BoundOffer& offer) override {
    ForwardBoundToSide(offer, *node_.inputs[0], *input_);
  }
  std::optional<Value> BestKeyOf(size_t task) const override { return input_->BestKeyOf(task); }
  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    if (AreOfInput(columns)) input_->OfferKeys(columns, keys);
  }

  StatusOr<size_t> Prepare() override {
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, input_->Prepare());
    if (tasks == 0) return tasks;
    const ScanNode& scan = *node_.inputs[1]->As<ScanNode>();
    const Snapshot& snapshot = *context_.snapshot;
    const Table& table = snapshot.manifest().table(scan.table);
    STARBIT_ASSIGN_OR_RETURN(image_, GetDimensionKeys(snapshot, table, context_.work));
    for (const ColumnId id : node_.outputs) {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      Source& source = sources_.emplace_back(Source{PositionOf(id, layout_)});
      const auto column = std::ranges::find(scan.columns, id, &ScanColumn::id);
      if (column == scan.columns.end()) continue;
      STARBIT_ASSIGN_OR_RETURN(
          source.attribute,
          GetDimensionAttribute(snapshot, table, image_, column->source, context_.work));
    }
    return tasks;
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    return input_->Run(task, worker, [&](const Chunk& chunk) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      STARBIT_ASSIGN_OR_RETURN(const Chunk keys, keys_.Evaluate(chunk));
      const Buffer slot_memory(chunk.rows * sizeof(uint32_t));
      const Buffer row_memory(chunk.rows * sizeof(uint32_t));
      auto* slots = slot_memory.as<uint32_t>();
      auto* rows = row_memory.as<uint32_t>();
      image_->lookup->Find(keys.columns, slots);
      Chunk output{.rows = node_.join_kind == JoinKind::kLeft
                               ? chunk.rows
                               : KeepMatches(chunk.rows, slots, rows)};
      if (output.rows == 0) return OkStatus();
      for (const Source& source : sources_) {
        if (source.attribute != nullptr) {
          output.columns.push_back(source.attribute->Gather({slots, output.rows}));
        } else {
          const Vector& column = chunk.columns[source.position];
          output.columns.push_back(output.rows == chunk.rows ? column
                                                             : column.Take({rows, output.rows}));
        }
      }
      return emit(output);
    });
  }

  bool HasUnboundedTasks() const override { return input_->HasUnboundedTasks(); }

 private:
  struct Source {
    size_t position;  // In the input, unless it is an attribute.
    std::shared_ptr<const DimensionAttribute> attribute = {};
  };

  bool AreOfInput(const std::vector<ColumnId>& columns) const {
    return std::ranges::all_of(columns,
                               [&](ColumnId column) { return HasColumn(layout_, column); });
  }

  // Moves the slots that have a row to the front, lists their places, and returns their count.
  size_t KeepMatches(size_t count, uint32_t* slots, uint32_t* rows) const {
    size_t kept = 0;
    for (uint32_t row = 0; row < count; ++row) {
      rows[kept] = row;
      slots[kept] = slots[row];
      kept += image_->HasRow(slots[row]) ? 1 : 0;
    }
    return kept;
  }

  const JoinNode& node_;
  const ExecContext& context_;
  const std::vector<ColumnId> layout_;
  const OperatorPtr input_;
  const Projection keys_;
  std::shared_ptr<const DimensionKeys> image_;
  std::vector<Source> sources_;  // For each output.
};

}  // namespace

OperatorPtr TryMakeLookupJoin(const JoinNode& node, const ExecContext& context) {
  const auto order =
      node.is_lookup ? FindLookupKeys(node, SnapshotCatalog(*context.snapshot)) : std::nullopt;
  if (!order) return nullptr;
  std::vector<ExprPtr> keys;
  for (const size_t key : *order) keys.push_back(node.keys[key].left);
  return std::make_unique<LookupJoin>(node, keys, context);
}

}  // namespace starbit
