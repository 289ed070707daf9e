#include "query/exec/scan/scan.h"

#include <algorithm>

#include "query/exec/profile.h"
#include "query/exec/projection.h"
#include "query/exec/scan/attribute_gatherer.h"
#include "query/exec/scan/cell_scan.h"
#include "query/exec/scan/describe_scan.h"
#include "query/exec/scan/row_finder.h"

namespace starbit {
namespace {

bool ComparesKeys(const PlanNode& node) {
  return node.kind == PlanKind::kAggregate || node.kind == PlanKind::kJoin ||
         std::ranges::any_of(node.inputs,
                             [](const PlanPtr& input) { return ComparesKeys(*input); });
}

// Whether any operator gains from codes that hold across parts.
bool ComparesKeys(const Plan& plan) {
  return !plan.shared.empty() || plan.root == nullptr || ComparesKeys(*plan.root);
}

class ScanOperator final : public Operator {
 public:
  ScanOperator(const ScanNode& node, const ExecContext& context)
      : input_{node, offers_, context}, gatherer_(input_, node.outputs) {}

  void OfferFilter(const ExprPtr& predicate) override { offers_.filters.push_back(predicate); }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    offers_.keys.push_back({columns, keys});
  }

  void OfferBound(const BoundOffer& offer) override {
    bound_ = BoundedSelector::ServedPartOf(offer, input_);
  }

  std::optional<Value> BestKeyOf(size_t task) const override { return finder_->BestKeyOf(task); }

  void OfferSummary(const SummaryOffer& offer) override { summary_ = offer; }

  void AcceptNarrow() override { is_narrow_ = true; }

  std::vector<IntRange> BoundsByTask(ColumnId column) const override {
    const std::optional<size_t> position = PositionAmongRead(column);
    return position && CellTasks() == 0 && finder_ != nullptr ? finder_->BoundsByTask(*position)
                                                              : std::vector<IntRange>();
  }

  StatusOr<size_t> Prepare() override {
    if (!input_.table().aggregates.empty()) {
      STARBIT_ASSIGN_OR_RETURN(
          cells_, CellScan::Plan(input_, summary_ ? &*summary_ : nullptr, /*only_looks=*/false));
    }
    if (cells_ == nullptr || !cells_->answers_all()) STARBIT_RETURN_IF_ERROR(PrepareRows());
    input_.context.counters.scan_tasks += RowTasks() + CellTasks();
    if (input_.context.profile != nullptr) {
      input_.context.profile->SetDetails(input_.node,
                                         DescribeScan(input_, finder_.get(), cells_.get()));
    }
    return RowTasks() + CellTasks();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    const auto emit_rows = [&](Chunk& chunk) {
      gatherer_.Apply(chunk);
      return emit(chunk);
    };
    Status status = task < RowTasks() ? finder_->Run(task, worker, emit_rows)
                                      : cells_->Run(task - RowTasks(), worker);
    ++input_.context.counters.scan_tasks_done;
    return status;
  }

  bool HasUnboundedTasks() const override {
    return finder_ != nullptr && finder_->ReadsLongTexts();
  }

 private:
  size_t RowTasks() const { return finder_ != nullptr ? finder_->tasks() : 0; }
  size_t CellTasks() const { return cells_ != nullptr ? cells_->tasks() : 0; }

  Status PrepareRows() {
    STARBIT_ASSIGN_OR_RETURN(
        finder_,
        RowFinder::Plan(input_, gatherer_.fact_columns(),
                        cells_ != nullptr ? cells_->answered() : std::span<const uint8_t>()));
    if (bound_) STARBIT_RETURN_IF_ERROR(finder_->Bound(*bound_));
    if (finder_->tasks() == 0) return OkStatus();
    STARBIT_RETURN_IF_ERROR(ChooseForms());
    STARBIT_RETURN_IF_ERROR(gatherer_.Load());
    if (summary_ && input_.context.settings.Allows("sum_runs")) Summarize();
    return OkStatus();
  }

  // Of an output that is the table's own.
  std::optional<size_t> PositionAmongRead(ColumnId column) const {
    const std::optional<ColumnId> source = input_.SourceOf(column);
    if (!source) return std::nullopt;
    return PositionOf(*source, gatherer_.fact_columns());
  }

  void Summarize() {
    std::vector<ColumnId> grouped;
    for (const NamedExpr& group : summary_->groups)
      std::ranges::copy(ColumnsOf(*group.expr), std::back_inserter(grouped));
    const AttributeGatherer of_keys(input_, grouped);
    std::vector<size_t> keys;
    for (const ColumnId column : of_keys.fact_columns()) {
      keys.push_back(PositionOf(column, gatherer_.fact_columns()));
    }
    const auto find = [&](ColumnId column) -> std::optional<RunSummarizer::Column> {
      const std::optional<size_t> position = PositionAmongRead(column);
      if (!position || !finder_->BoundsOf(*position)) return std::nullopt;
      return RunSummarizer::Column{*position, *finder_->BoundsOf(*position)};
    };
    finder_->Summarize(RunSummarizer::Make(summary_->calls, std::move(keys), find),
                       [this](SummaryOffer::Summary& summary, size_t worker) {
                         gatherer_.Apply(summary.rows);
                         return summary_->take(summary, worker);
                       });
  }

  Status ChooseForms() {
    const ExecContext& context = input_.context;
    if (context.settings.Allows("narrow_lanes")) finder_->BoundIntegers(is_narrow_);
    if (!context.settings.Allows("shared_codes") || !ComparesKeys(context.plan)) return OkStatus();
    for (const ColumnId column : input_.node.outputs) {
      const std::optional<size_t> position = PositionAmongRead(column);
      if (position && context.plan.columns[column].type.id == TypeId::kVarchar) {
        STARBIT_RETURN_IF_ERROR(finder_->ShareCodes(*position));
      }
    }
    return OkStatus();
  }

  Offers offers_;
  bool is_narrow_ = false;
  std::optional<BoundOffer> bound_;
  std::optional<SummaryOffer> summary_;
  const ScanInput input_;
  AttributeGatherer gatherer_;
  std::unique_ptr<CellScan> cells_;    // Null if the table has no aggregate index.
  std::unique_ptr<RowFinder> finder_;  // Null if cells answer for all parts.
};

}  // namespace

OperatorPtr MakeScan(const ScanNode& node, const ExecContext& context) {
  return std::make_unique<ScanOperator>(node, context);
}

}  // namespace starbit
