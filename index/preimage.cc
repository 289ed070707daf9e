#include "index/preimage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/eval/date_shapes.h"
#include "compute/expr/monotonic.h"
#include "compute/functions/function.h"
#include "compute/values/calendar.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

// A round of the search splits each range into so many, as one evaluation of a few values costs
// little more than that of one.
constexpr uint64_t kSearchFanOut = 8;
// With more constants, it is quicker to try each day or hour, if the function tells no more apart.
constexpr size_t kMaxSearchedMoments = 16;

// The span of the values of `column`, an operand of `node`, that the node cannot tell apart.
int64_t GrainOfOperand(const Expr& node, const Expr& column) {
  return column.type.id == TypeId::kTimestamp ? TimeGrainOf(node) : 1;
}

bool ReadsWholeTimeUnits(const Expr& node) {
  return std::any_of(node.args.begin(), node.args.end(), [&](const ExprPtr& arg) {
    return arg->kind == ExprKind::kColumn ? GrainOfOperand(node, *arg) >= kMicrosPerHour
                                          : ReadsWholeTimeUnits(*arg);
  });
}

Vector ValuesOfOrdinals(const OrdinalMap& map, std::span<const int64_t> ordinals) {
  if (map.dictionary() != nullptr) {
    return map.dictionary()->Take(std::vector<uint32_t>(ordinals.begin(), ordinals.end()));
  }
  Vector stored(TypeId::kBigInt, ordinals.size());
  std::copy(ordinals.begin(), ordinals.end(), stored.mutable_data<int64_t>());
  return map.Decode(stored);
}

bool ComesBefore(const Value& a, const Value& b) { return CompareValues(a, b) < 0; }

// Twice the number of constants below `value`, and one more if the next equals it.
size_t RankAmong(std::span<const Value> constants, const Value& value) {
  const auto next = std::lower_bound(constants.begin(), constants.end(), value, ComesBefore);
  const bool is_equal = next != constants.end() && !ComesBefore(value, *next);
  return 2 * static_cast<size_t>(next - constants.begin()) + (is_equal ? 1 : 0);
}

// For `f(x) LIKE 'prefix%'`, the texts between which it holds. Empty for any other test.
std::vector<Value> EndsOfPrefix(const Expr& test) {
  if (test.kind != ExprKind::kCall || test.function->name != "like" || test.args.size() != 2 ||
      test.args[0]->kind == ExprKind::kColumn || test.args[1]->kind != ExprKind::kConstant) {
    return {};
  }
  const auto pattern = test.args[1]->value.As<std::string_view>();
  const std::string_view prefix = pattern.substr(0, pattern.find_first_of("%_"));
  if (pattern.substr(prefix.size()) != "%") return {};
  return {Value::Varchar(std::string(prefix)), Value::Varchar(StrCat(prefix, "\xFF"))};
}

// Appends points from one end of `range` to the other.
void SpreadOver(IntRange range, uint64_t steps, std::vector<int64_t>& points) {
  steps = std::min(steps, range.extent());
  points.push_back(range.low);
  for (uint64_t step = 1; step <= steps; ++step) {
    points.push_back(static_cast<int64_t>(range.low + Int128{range.extent()} * step / steps));
  }
}

}  // namespace

Preimage::Preimage(const ExprPtr& predicate, ColumnId column)
    : predicate_(predicate, {&column, 1}) {
  FindCutsOf(*predicate, column);
  for (Thresholds& thresholds : thresholds_) {
    std::sort(thresholds.constants.begin(), thresholds.constants.end(), ComesBefore);
  }
}

bool Preimage::AddThresholds(const Expr& test, ColumnId column) {
  using enum ExprKind;
  const std::vector<Value> prefix_ends = EndsOfPrefix(test);
  if (test.kind != kCompare && test.kind != kIn && test.kind != kIsNull && prefix_ends.empty()) {
    return false;
  }
  const size_t side = test.kind == kCompare && test.args[0]->kind == kConstant ? 1 : 0;
  const ExprPtr& function = test.args[side];
  if (test.kind == kCompare && test.args[1 - side]->kind != kConstant) return false;
  if (MonotonicInput(*function) == nullptr) return false;
  if (test.list.size() > kMaxSearchedMoments && ReadsWholeTimeUnits(*function)) return false;
  if (thresholds_.empty() || !SameExpr(*thresholds_.back().function, *function)) {
    thresholds_.push_back({function, Evaluator(function, {&column, 1})});
  }
  const std::span<const Value> constants =
      test.kind == kCompare ? std::span(&test.args[1 - side]->value, 1)
                            : std::span(test.kind == kCall ? prefix_ends : test.list);
  for (const Value& constant : constants) {
    if (!constant.is_null()) thresholds_.back().constants.push_back(constant);
  }
  return true;
}

void Preimage::FindCutsOf(const Expr& node, ColumnId column) {
  if (AddThresholds(node, column)) return;
  if (node.kind == ExprKind::kColumn) stride_ = 1;
  for (const ExprPtr& arg : node.args) {
    if (arg->kind == ExprKind::kColumn) {
      stride_ = std::gcd(stride_, GrainOfOperand(node, *arg));
    } else {
      FindCutsOf(*arg, column);
    }
  }
}

int64_t Preimage::StrideIn(const ColumnDirectory& column) const {
  const bool are_values = column.ordinals->kind() == OrdinalMap::Kind::kInteger;
  return are_values ? stride_ : std::min<int64_t>(stride_, 1);
}

double Preimage::Pieces(const ColumnDirectory& column) const {
  const int64_t stride = StrideIn(column);
  if (stride == 0) return 1;
  return static_cast<double>(column.bounds.extent()) / static_cast<double>(stride) + 1;
}

bool Preimage::Search(const Thresholds& thresholds, const ColumnDirectory& column,
                      std::vector<int64_t>& cuts) {
  for (const int64_t end : {column.bounds.low, column.bounds.high}) {
    if (column.type.is_floating() && !std::isfinite(column.ordinals->ValueOf(end).As<double>())) {
      return false;
    }
  }
  // Ranges whose ends may differ in rank. Between two of them the rank does not change.
  std::vector<IntRange> open = {column.bounds};
  std::vector<int64_t> points;
  for (uint64_t steps = 1; !open.empty(); steps = kSearchFanOut) {
    points.clear();
    for (const IntRange& range : open) SpreadOver(range, steps, points);
    open.clear();
    const StatusOr<Vector> results = thresholds.evaluator.Evaluate(
        {{ValuesOfOrdinals(*column.ordinals, points)}, points.size()});
    if (!results.ok()) return false;
    size_t rank = RankAmong(thresholds.constants, results->Get(0));
    for (size_t i = 1; i < points.size(); ++i) {
      const size_t before = std::exchange(rank, RankAmong(thresholds.constants, results->Get(i)));
      if (before == rank) continue;
      const IntRange range = {points[i - 1], points[i]};
      if (range.extent() == 1) {
        cuts.push_back(range.high);
      } else {
        open.push_back(range);
      }
    }
  }
  return true;
}

StatusOr<std::optional<Preimage::Ordinals>> Preimage::Find(const ColumnDirectory& column,
                                                           const WorkContext& work) const {
  const Buffer passed_memory(kChunkRows * sizeof(uint32_t));
  auto* const passed = passed_memory.as<uint32_t>();
  Ordinals found;
  if (column.nulls > 0) {
    const auto count =
        predicate_.Select({{Vector::Repeat(Value::Null(column.type), 1)}, 1}, passed);
    if (!count.ok()) return std::nullopt;
    found.has_null = *count > 0;
  }
  if (column.nulls == column.rows) return found;

  MemoryReservation memory(work.memory, "the values that a filter keeps");
  const auto most_pieces = static_cast<size_t>(Pieces(column)) + 1;
  if (!memory.Resize(most_pieces * (sizeof(int64_t) + sizeof(IntRange))).ok()) return std::nullopt;
  const IntRange bounds = column.bounds;
  const int64_t stride = StrideIn(column);
  std::vector<int64_t> starts;
  starts.reserve(most_pieces);
  starts.push_back(bounds.low);
  if (stride != 0) {
    const Int128 first = (Int128{DivideDown(bounds.low, stride)} + 1) * stride;
    for (Int128 start = first; start <= bounds.high; start += stride) {
      starts.push_back(static_cast<int64_t>(start));
    }
  }
  if (stride != 1) {
    for (const Thresholds& thresholds : thresholds_) {
      STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
      if (!Search(thresholds, column, starts)) return std::nullopt;
    }
    std::sort(starts.begin(), starts.end());
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  }

  for (size_t done = 0; done < starts.size(); done += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    const auto batch = std::span(starts).subspan(done, std::min(kChunkRows, starts.size() - done));
    const auto count =
        predicate_.Select({{ValuesOfOrdinals(*column.ordinals, batch)}, batch.size()}, passed);
    if (!count.ok()) return std::nullopt;
    for (const uint32_t position : RowSpan(passed, *count)) {
      const size_t piece = done + position;
      const int64_t last = piece + 1 < starts.size() ? starts[piece + 1] - 1 : bounds.high;
      if (!found.ranges.empty() && found.ranges.back().high + 1 == starts[piece]) {
        found.ranges.back().high = last;
      } else {
        found.ranges.push_back({starts[piece], last});
      }
    }
  }
  return found;
}

}  // namespace starbit
