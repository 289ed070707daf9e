#include "query/exec/scan/joined_predicate.h"

#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

std::unique_ptr<ScanNode> ScanOfColumnsIn(const Expr& predicate, const ScanNode& scan) {
  std::unique_ptr<ScanNode> copy = CopyScan(scan);
  copy->outputs = ColumnsOf(predicate);
  return copy;
}

}  // namespace

JoinedPredicate::JoinedPredicate(const ScanInput& input, const ExprPtr& predicate)
    : scan_(ScanOfColumnsIn(*predicate, input.node)),
      gatherer_({*scan_, input.offers, input.context}, scan_->outputs),
      evaluator_(predicate, scan_->outputs, input.context.EvaluationMemory()) {}

StatusOr<std::unique_ptr<const JoinedPredicate>> JoinedPredicate::Load(const ScanInput& input,
                                                                       const ExprPtr& predicate) {
  std::unique_ptr<JoinedPredicate> loaded(new JoinedPredicate(input, predicate));
  STARBIT_RETURN_IF_ERROR(loaded->gatherer_.Load());
  return loaded;
}

StatusOr<size_t> JoinedPredicate::Select(Chunk& chunk, uint32_t* rows) const {
  gatherer_.Apply(chunk);
  return evaluator_.Select(chunk, rows);
}

}  // namespace starbit
