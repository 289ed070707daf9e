// The coordinator's side of a split query. fragment.cc has the replica's.

#include <utility>

#include "api/session.h"
#include "query/exec/build_operator.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_plans.h"
#include "query/split/fragment.h"
#include "query/split/step_result.h"
#include "starbit/split.h"

namespace starbit {
namespace {

void NameDividedTables(const PlanNode& node, const Manifest& manifest, std::string& names) {
  if (const auto* scan = node.As<ScanNode>(); scan != nullptr && scan->first_morsel) {
    names += (names.empty() ? "" : ", ") + QuoteName(manifest.table(scan->table).schema.name);
  }
  for (const PlanPtr& input : node.inputs) NameDividedTables(*input, manifest, names);
}

std::vector<size_t> InputStepsOf(const PlanNode& root, const Plan& plan) {
  std::vector<size_t> numbers;
  for (const uint32_t position : SharedPlansOfStep(root, plan)) {
    if (const auto& step = plan.shared[position].step) numbers.push_back(step->number);
  }
  return numbers;
}

}  // namespace

struct SplitQuery::State {
  explicit State(Result started)
      : execution(ApiAccess::ExecutionOf(started)), result(std::move(started)) {
    if (execution->awaits_replicas()) ListSteps(execution->context());
  }

  void ListSteps(const ExecContext& context) {
    const Plan& plan = context.plan;
    const Manifest& manifest = context.snapshot->manifest();
    commit = {manifest.database_id, manifest.version};
    for (const uint32_t position : SharedPlansInUse(plan)) {
      const SharedPlan& shared = plan.shared[position];
      if (!shared.step) continue;
      roots.push_back(shared.root.get());
      QueryStep& step = steps.emplace_back(QueryStep{.kind = shared.step->kind,
                                                     .inputs = InputStepsOf(*shared.root, plan),
                                                     .morsels = shared.step->morsels,
                                                     .pieces = shared.step->pieces});
      if (step.kind == StepKind::kPartitions) step.partitions = std::exchange(step.morsels, {}).end;
      if (step.kind == StepKind::kCoordinator) continue;
      step.fragment = EncodeFragment(shared, plan, query, context.settings, manifest);
      NameDividedTables(*shared.root, manifest, step.tables);
    }
    steps.push_back({.inputs = InputStepsOf(*plan.root, plan)});
  }

  Status CheckUnfinished() const {
    if (!result) return FailedPrecondition("the query has been finished already");
    return execution->CheckNotInherited();
  }

  Result TakeResult() {
    if (execution->awaits_replicas()) execution->StreamPlan();
    execution = nullptr;  // Destroying the result must stop the query.
    return *std::exchange(result, std::nullopt);
  }

  std::shared_ptr<Execution> execution;
  std::optional<Result> result;
  const uint64_t query = NewRandomId();
  const std::shared_ptr<Activity> activity = execution->activity();
  CommitId commit;
  std::vector<QueryStep> steps;
  std::vector<const PlanNode*> roots;  // Of all steps but the last.
};

StatusOr<SplitQuery> Connection::Split(const PreparedStatement& statement,
                                       const std::vector<Scalar>& parameters,
                                       const SplitOptions& options) {
  return WithSession(session_, [&](Session& session) -> StatusOr<SplitQuery> {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, ParameterValues(parameters));
    STARBIT_ASSIGN_OR_RETURN(Result result,
                             session.Split(ApiAccess::ParsedOf(statement), values, options));
    return SplitQuery(std::make_unique<SplitQuery::State>(std::move(result)));
  });
}

StatusOr<SplitQuery> Connection::Split(const ScriptStatement& statement,
                                       const SplitOptions& options) {
  return WithSession(session_, [&](Session& session) -> StatusOr<SplitQuery> {
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(statement.sql, statement.start));
    STARBIT_ASSIGN_OR_RETURN(Result result, session.Split(parsed, {}, options));
    return SplitQuery(std::make_unique<SplitQuery::State>(std::move(result)));
  });
}

SplitQuery::SplitQuery(std::unique_ptr<State> state) : state_(std::move(state)) {}
SplitQuery::SplitQuery(SplitQuery&&) noexcept = default;
SplitQuery& SplitQuery::operator=(SplitQuery&&) noexcept = default;
SplitQuery::~SplitQuery() = default;

const std::vector<QueryStep>& SplitQuery::steps() const { return state_->steps; }

CommitId SplitQuery::commit() const { return state_->commit; }

StatusOr<std::string> SplitQuery::Compute(size_t step, std::vector<std::string> inputs) {
  return Guard([&]() -> StatusOr<std::string> {
    STARBIT_RETURN_IF_ERROR(state_->CheckUnfinished());
    if (step >= state_->roots.size() || steps()[step].kind != StepKind::kCoordinator) {
      return InvalidArgument("step ", step + 1, " is not one that the coordinator broadcasts");
    }
    const PlanNode& root = *state_->roots[step];
    const ExecContext& context = state_->execution->context();
    STARBIT_RETURN_IF_ERROR(ReceiveResults(root, state_->query, std::move(inputs), context));
    return RunStep(root, state_->query, step, context);
  });
}

StatusOr<Result> SplitQuery::Finish(std::vector<std::string> inputs) {
  return Guard([&]() -> StatusOr<Result> {
    STARBIT_RETURN_IF_ERROR(state_->CheckUnfinished());
    if (!steps().empty()) {
      const ExecContext& context = state_->execution->context();
      STARBIT_RETURN_IF_ERROR(
          ReceiveResults(*context.plan.root, state_->query, std::move(inputs), context));
    }
    return state_->TakeResult();
  });
}

StatusOr<Result> SplitQuery::FinishLocally() {
  return Guard([&]() -> StatusOr<Result> {
    STARBIT_RETURN_IF_ERROR(state_->CheckUnfinished());
    if (!steps().empty()) state_->execution->context().shared_results->by_plan.clear();
    return state_->TakeResult();
  });
}

void SplitQuery::Cancel() { state_->activity->work.cancellation.Cancel(); }

Status SplitQuery::CheckRunning() const { return state_->activity->work.cancellation.Check(); }

}  // namespace starbit
