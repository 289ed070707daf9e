#include "query/exec/join/range_search.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "query/exec/join/walk_runs.h"

namespace starbit {
namespace {

// A flat vector with the value of `expr` for each build row.
StatusOr<Vector> EvaluateOverBuild(const ExprPtr& expr, const JoinLayout& layout,
                                   const Chunk& build, const WorkContext& work) {
  const std::vector<ColumnId> columns = ColumnsOf(*expr);
  Chunk input{.rows = build.rows};
  for (const ColumnId id : columns) {
    input.columns.push_back(build.columns[PositionOf(id, layout.build.columns())]);
  }
  if (expr->kind == ExprKind::kColumn) return input.columns[0].Flatten();
  const Evaluator evaluator(expr, columns);
  Vector whole(expr->type, build.rows);
  const size_t width = ValueBytes(expr->type);
  auto owners = std::make_shared<std::vector<Vector>>();
  std::mutex mutex;
  STARBIT_RETURN_IF_ERROR(work.ParallelForRanges(
      build.rows, kChunkRows,
      [&, out = whole.mutable_data<char>()](size_t first, size_t count) -> Status {
        STARBIT_ASSIGN_OR_RETURN(const Vector values,
                                 evaluator.Evaluate(input.Slice(first, count)));
        const Vector flat = values.Flatten();
        std::copy_n(flat.data<char>(), count * width, out + first * width);
        const uint8_t* nulls = flat.nulls();
        const bool has_null =
            nulls != nullptr && std::find(nulls, nulls + count, 1) != nulls + count;
        const std::lock_guard lock(mutex);
        if (has_null) std::copy_n(nulls, count, whole.mutable_nulls() + first);
        if (expr->type.is_string()) owners->emplace_back().RetainStringsOf(flat);
        return OkStatus();
      }));
  whole.Retain(std::move(owners));
  return whole;
}

}  // namespace

std::unique_ptr<RangeSearch> RangeSearch::Make(const JoinLayout& layout, const Chunk& build,
                                               const WorkContext& work) {
  const JoinNode& node = layout.node;
  if (node.range_conditions.empty()) return nullptr;
  std::unique_ptr<RangeSearch> search(new RangeSearch(work.memory));
  const Expr& sorted = *node.conditions[node.range_conditions[0]]->args[1];
  std::vector<ExprPtr> others = node.conditions;
  for (const uint32_t position : node.range_conditions) {
    const ExprPtr condition = std::exchange(others[position], nullptr);
    const CompareOp op = condition->op;
    const size_t operand = SameExpr(*condition->args[1], sorted) ? 0 : 1;
    const bool is_lower = op == CompareOp::kLess || op == CompareOp::kLessEqual;
    search->limits_.push_back({Evaluator(condition->args[0], layout.probe.columns()), operand,
                               is_lower, op == CompareOp::kLess || op == CompareOp::kGreater});
    if (is_lower == (operand == 1)) search->reversed_[operand] = false;
    if (operand < search->operands_.size()) continue;
    const ExprPtr& expr = condition->args[1];
    const size_t bytes = expr->kind == ExprKind::kColumn ? 0 : build.rows * ValueBytes(expr->type);
    if (!search->operand_memory_.Grow(bytes).ok()) return nullptr;
    StatusOr<Vector> values = EvaluateOverBuild(expr, layout, build, work);
    if (!values.ok()) return nullptr;
    search->operands_.push_back(*std::move(values));
  }
  std::erase(others, nullptr);
  search->other_conditions_ = PairExpr::AllOf(std::move(others), layout, build);
  return search;
}

bool RangeSearch::compares_text() const {
  return std::any_of(operands_.begin(), operands_.end(), [](const Vector& operand) {
    return operand.type().representation() == Representation::kString;
  });
}

Status RangeSearch::Index(std::span<const uint32_t> run_starts, RowSpan rows,
                          const WorkContext& work, MemoryReservation& memory) {
  const size_t slots = run_starts.back();
  STARBIT_RETURN_IF_ERROR(memory.Grow(operands_.size() * slots * sizeof(int64_t)));
  ordinals_.resize(operands_.size());
  std::vector<MemoryReservation> ordinal_memory;
  for (size_t i = 0; i < operands_.size(); ++i) ordinal_memory.emplace_back(work.memory, "a join");
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(operands_.size(), [&](size_t i, size_t) -> Status {
    Vector& values = operands_[i];
    values = rows.empty() ? values.Slice(0, slots) : values.Take(rows);
    STARBIT_ASSIGN_OR_RETURN(ordinals_[i], Ordinals::For(values, work, ordinal_memory[i]));
    if (reversed_[i]) {
      const Vector forward = std::exchange(values, Vector(TypeId::kBigInt, slots));
      std::transform(forward.data<int64_t>(), forward.data<int64_t>() + slots,
                     values.mutable_data<int64_t>(), std::bit_not<>());
    }
    return OkStatus();
  }));
  STARBIT_RETURN_IF_ERROR(operand_memory_.Resize(0));
  for (const MemoryReservation& kept : ordinal_memory) {
    STARBIT_RETURN_IF_ERROR(memory.Grow(kept.bytes()));
  }
  STARBIT_ASSIGN_OR_RETURN(
      index_, RangeIndex::Build(run_starts, std::exchange(operands_, {}), work, memory));
  return OkStatus();
}

std::optional<RangeSearch::Probe> RangeSearch::Narrow(const Chunk& probe, ProbeRuns& runs) const {
  const size_t size = probe.rows;
  std::array<Buffer, 3> limits;
  std::vector<uint8_t> excluded;  // By row. Empty if none is.
  for (const Limit& limit : limits_) {
    const StatusOr<Vector> evaluated = limit.value.Evaluate(probe);
    if (!evaluated.ok()) return std::nullopt;
    const Vector flat = evaluated->Flatten();
    if (const uint8_t* nulls = flat.nulls()) {
      excluded.resize(size);
      std::transform(nulls, nulls + size, excluded.begin(), excluded.begin(), std::bit_or<>());
    }
    const bool is_lower = limit.is_lower != reversed_[limit.operand];
    Buffer& buffer = limits[limit.operand == 1 ? 2 : is_lower ? 0 : 1];
    buffer = Buffer(size * sizeof(int64_t));
    auto* values = buffer.as<int64_t>();
    ordinals_[limit.operand].Encode(flat, values);
    if (reversed_[limit.operand]) std::transform(values, values + size, values, std::bit_not<>());
    if (!limit.is_strict) continue;
    const int64_t last = is_lower ? INT64_MAX : INT64_MIN;
    for (size_t row = 0; row < size; ++row) {
      if (values[row] != last) {
        values[row] += is_lower ? 1 : -1;
      } else {
        excluded.resize(size);
        excluded[row] = 1;
      }
    }
  }
  if (!excluded.empty()) {
    for (size_t i = 0; i < runs.count; ++i) {
      runs.begins[i] = excluded[runs.rows[i]] != 0 ? runs.ends[i] : runs.begins[i];
    }
  }
  index_.Narrow({limits[0].as<int64_t>(), limits[1].as<int64_t>(), limits[2].as<int64_t>()}, runs);
  return Probe{std::move(limits[2])};
}

Status RangeSearch::Walk(const Probe& probe, ProbeRuns& runs, const MatchState* states,
                         JoinMatcher::PairConsumer consume) const {
  const auto resolve = [&](Pairs pairs) {
    index_.ToSlots({pairs.build_rows, pairs.count});
    return consume(pairs);
  };
  if (index_.narrows_exactly()) return WalkWholeRuns(runs, states, resolve);
  return WalkRuns<RangeIndex::kFanOut>(
      runs, states, resolve,
      [&, least = probe.least_second.as<int64_t>()](uint32_t row, uint32_t& begin, uint32_t end,
                                                    uint32_t* positions) {
        return index_.Sift(begin, end, least[row], positions);
      });
}

size_t RangeSearch::CountInRun(const Probe& probe, const ProbeRuns& runs, size_t run) const {
  uint32_t begin = runs.begins[run];
  const uint32_t end = runs.ends[run];
  if (index_.narrows_exactly()) return end - begin;
  const int64_t least = probe.least_second.as<int64_t>()[runs.rows[run]];
  std::array<uint32_t, RangeIndex::kFanOut> positions;
  size_t count = 0;
  while (begin < end) count += index_.Sift(begin, end, least, positions.data());
  return count;
}

}  // namespace starbit
