#include "query/exec/scan/cell_states.h"

namespace starbit {
namespace {

using States = std::vector<Vector>;

bool Sums(const CellQuery::Call& call) { return MeasureFor(call.kind) == Measure::Kind::kSum; }

Type TypeOfSum(const CellQuery::Call& call) {
  return *AggregateResultType(AggregateKind::kSum, call.argument);
}

// A sum of 128-bit values also counts how often it has wrapped.
States WithWraps(const CellQuery::Call& call, States states) {
  if (states.size() == 2 && call.argument.representation() == Representation::kInt128)
    states.push_back(Vector::Repeat(Value::BigInt(0), states[0].size()));
  return states;
}

States OfMeasure(const CellQuery::Call& call, States stored) {
  if (call.kind == AggregateKind::kCount) return {stored[stored.size() > 1 ? 1 : 0]};
  stored[0] = stored[0].Retyped(Sums(call) ? TypeOfSum(call) : call.argument);
  return WithWraps(call, std::move(stored));
}

// `values` is flat, and each is that of so many `rows`.
States OfValues(const CellQuery::Call& call, const Vector& values, const Vector& rows) {
  if (!Sums(call) && call.kind != AggregateKind::kCount) return {values};
  Vector counts(TypeId::kBigInt, rows.size());
  auto* count = counts.mutable_data<int64_t>();
  for (size_t i = 0; i < rows.size(); ++i)
    count[i] = values.IsNull(i) ? 0 : rows.data<int64_t>()[i];
  if (!Sums(call)) return {std::move(counts)};
  Vector sums(TypeOfSum(call), rows.size());
  VisitRepresentation(values.type(), [&]<typename T>(T) {
    if constexpr (!std::is_same_v<T, std::string_view>) {
      using Sum = std::conditional_t<std::is_same_v<T, double>, double, Int128>;
      for (size_t i = 0; i < rows.size(); ++i) {
        sums.mutable_data<Sum>()[i] =
            count[i] == 0 ? Sum{0} : static_cast<Sum>(count[i]) * values.data<T>()[i];
      }
    }
  });
  return WithWraps(call, {std::move(sums), std::move(counts)});
}

// Takes each row from the source that `choices`, which is flat, names for it.
States Blend(std::span<const States> sources, const Vector& choices) {
  std::vector<uint32_t> places(choices.size());
  for (size_t i = 0; i < places.size(); ++i)
    places[i] = choices.data<int64_t>()[i] * places.size() + i;
  States blended;
  for (size_t column = 0; column < sources[0].size(); ++column) {
    std::vector<Vector> pieces;
    for (const States& source : sources) pieces.push_back(source[column]);
    blended.push_back(Concatenate(pieces[0].type(), pieces).Take(places));
  }
  return blended;
}

}  // namespace

CellStates::CellStates(const CellQuery::Call& call, const CellLayout& layout,
                       std::span<const ColumnId> columns)
    : call_(call), layout_(layout) {
  if (call.value != nullptr) value_.emplace(call.value, columns);
  if (call.choice != nullptr) choice_.emplace(call.choice, columns);
}

Status CellStates::AppendTo(std::vector<Vector>& states, const Cells& cells, RowSpan chosen,
                            const Chunk& rows) const {
  const auto stored = [&](size_t measure) {
    States own;
    for (size_t i = layout_.first_states[measure]; i < layout_.first_states[measure + 1]; ++i)
      own.push_back(chosen.empty() ? cells.rows.columns[i] : cells.rows.columns[i].Take(chosen));
    return own;
  };
  std::vector<States> sources;
  if (value_) {
    STARBIT_ASSIGN_OR_RETURN(const Vector values, value_->Evaluate(rows));
    sources.push_back(OfValues(call_, values.Flatten(), stored(0)[0]));
  }
  for (const size_t measure : call_.measures) sources.push_back(OfMeasure(call_, stored(measure)));
  if (choice_) {
    STARBIT_ASSIGN_OR_RETURN(const Vector choices, choice_->Evaluate(rows));
    sources[0] = Blend(sources, choices.Flatten());
  }
  for (Vector& column : sources[0]) states.push_back(std::move(column));
  return OkStatus();
}

}  // namespace starbit
