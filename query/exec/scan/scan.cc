#include "query/exec/scan/scan.h"

#include <algorithm>

#include "query/exec/profile.h"
#include "query/exec/projection.h"
#include "query/exec/scan/attribute_gatherer.h"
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
    return position ? finder_->BoundsByTask(*position) : std::vector<IntRange>();
  }

  StatusOr<size_t> Prepare() override {
    STARBIT_ASSIGN_OR_RETURN(finder_, RowFinder::Plan(input_, gatherer_.fact_columns()));
    if (bound_) STARBIT_RETURN_IF_ERROR(finder_->Bound(*bound_));
    if (finder_->tasks() > 0) {
      STARBIT_RETURN_IF_ERROR(ChooseForms());
      STARBIT_RETURN_IF_ERROR(gatherer_.Load());
      if (summary_) Summarize();
    }
    input_.context.counters.scan_tasks += finder_->tasks();
    if (input_.context.profile != nullptr) {
      input_.context.profile->SetDetails(input_.node, DescribeScan(input_, finder_.get()));
    }
    return finder_->tasks();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    Status status = finder_->Run(task, worker, [&](Chunk& chunk) {
      gatherer_.Apply(chunk);
      return emit(chunk);
    });
    ++input_.context.counters.scan_tasks_done;
    return status;
  }

  bool HasUnboundedTasks() const override { return finder_->ReadsLongTexts(); }

 private:
  // Of an output that is the table's own.
  std::optional<size_t> PositionAmongRead(ColumnId column) const {
    const std::optional<ColumnId> source = input_.SourceOf(column);
    if (!source) return std::nullopt;
    return PositionOf(*source, gatherer_.fact_columns());
  }

  void Summarize() {
    const AttributeGatherer of_keys(input_, summary_->keys);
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
  std::unique_ptr<RowFinder> finder_;
};

}  // namespace

OperatorPtr MakeScan(const ScanNode& node, const ExecContext& context) {
  return std::make_unique<ScanOperator>(node, context);
}

}  // namespace starbit
