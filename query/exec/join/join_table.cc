#include "query/exec/join/join_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compute/join/word_index.h"
#include "compute/vectors/concatenate_chunks.h"
#include "query/exec/join/range_search.h"

namespace starbit {

uint64_t JoinTable::EstimateBytes(const JoinNode& node, uint64_t rows, uint64_t row_bytes) {
  const bool is_plain = node.keys.empty() && node.conditions.empty();
  const uint64_t sorted_bytes = node.range_conditions.empty() ? 0 : RangeSearch::kBytesPerRow;
  return 2 * row_bytes +
         rows * (is_plain ? 1 : sizeof(uint64_t) + WordIndex::kMaxBytesPerRow + sorted_bytes);
}

JoinTable::JoinTable(const JoinLayout& layout, BuildFacts facts, Chunk rows,
                     MemoryReservation memory, const ExecContext& context)
    : layout_(layout),
      kind_(layout.node.join_kind),
      facts_(facts),
      context_(context),
      memory_(std::move(memory)),
      rows_(std::move(rows)),
      outputs_(layout.node.outputs, layout, rows_) {
  if (layout.node.mark_test != nullptr && !layout.node.key_is_test) {
    mark_test_.emplace(layout.node.mark_test, layout, rows_);
  }
}

StatusOr<std::unique_ptr<JoinTable>> JoinTable::Make(const JoinLayout& layout, BuildFacts facts,
                                                     std::vector<Chunk> chunks,
                                                     MemoryReservation memory,
                                                     const ExecContext& context) {
  Chunk rows;
  if (!chunks.empty()) {
    const uint64_t copy_bytes = chunks.size() == 1 ? 0 : ConcatenatedBytes(chunks);
    const uint64_t held_bytes = std::max(memory.bytes(), copy_bytes);
    STARBIT_RETURN_IF_ERROR(memory.Grow(copy_bytes));
    STARBIT_ASSIGN_OR_RETURN(rows, ConcatenateChunks(chunks, context.work));
    chunks.clear();
    STARBIT_RETURN_IF_ERROR(memory.Resize(held_bytes));
  }
  std::unique_ptr<JoinTable> table(
      new JoinTable(layout, facts, std::move(rows), std::move(memory), context));
  const Chunk& held = table->rows_;
  if (held.rows == 0) return table;

  const JoinKind kind = table->kind_;
  const bool needs_build_rows = EmitsPairs(kind) || TracksBuildRows(kind) || table->mark_test_;
  STARBIT_ASSIGN_OR_RETURN(
      table->matcher_,
      layout.node.keys.empty()
          ? MakeRangeMatcher(layout, held, context, table->memory_)
          : MakeHashMatcher(layout, held, needs_build_rows, context, table->memory_));
  // A plain lookup of one integer in a small table costs no more than finding the repeats.
  constexpr size_t kCachedRows = size_t{1} << 17;
  const bool is_costly =
      !layout.node.conditions.empty() || layout.node.keys.size() > 1 || held.rows > kCachedRows;
  if (is_costly && !layout.node.keys.empty() && context.settings.Allows("join_repeats_once")) {
    table->matcher_ = MatchingRepeatsOnce(layout, std::move(table->matcher_));
  }
  if (layout.node.key_is_test && !TestsOneKey(layout.node)) {
    STARBIT_ASSIGN_OR_RETURN(table->null_matches_,
                             NullMatches::Make(layout, held, context, table->memory_));
  }
  if (TracksBuildRows(kind)) {
    STARBIT_RETURN_IF_ERROR(table->memory_.Grow(held.rows));
    table->matched_ = std::vector<std::atomic<bool>>(held.rows);
  }
  return table;
}

Status JoinTable::Probe(const Chunk& probe, Emit emit) {
  const bool is_lookup =
      (kind_ == JoinKind::kLeft || kind_ == JoinKind::kFull || kind_ == JoinKind::kSingle) &&
      MaxFanOut() == 1 && !outputs_.HasBuildText();
  if (kind_ == JoinKind::kInner && matcher_ != nullptr)
    return matcher_->EmitMatches(probe, outputs_, emit);
  if (is_lookup) return LookUp(probe, emit);
  std::vector<MatchState> states(EmitsPairs(kind_) && !TracksProbeRows(kind_) ? 0 : probe.rows);
  STARBIT_RETURN_IF_ERROR(Match(probe, states.data(), emit));
  return Finish(probe, states.data(), emit);
}

Status JoinTable::LookUp(const Chunk& probe, Emit emit) {
  const Buffer buffer(probe.rows * sizeof(uint32_t));
  auto* matches = buffer.as<uint32_t>();
  std::fill_n(matches, probe.rows, kNoRow);
  STARBIT_RETURN_IF_ERROR(matcher_->Match(probe, nullptr, [&](Pairs pairs) {
    for (size_t i = 0; i < pairs.count; ++i) matches[pairs.probe_rows[i]] = pairs.build_rows[i];
    if (TracksBuildRows(kind_)) NoteBuildRows(pairs, nullptr);
    return OkStatus();
  }));
  return emit(outputs_.WithMatches(probe, {matches, probe.rows}));
}

Status JoinTable::Match(const Chunk& probe, MatchState* states, Emit emit) {
  if (matcher_ == nullptr) return OkStatus();
  const auto consume = [&](Pairs pairs) -> Status {
    if (TracksProbeRows(kind_)) STARBIT_RETURN_IF_ERROR(NoteProbeRows(probe, pairs, states));
    if (TracksBuildRows(kind_)) NoteBuildRows(pairs, states);
    return EmitsPairs(kind_) ? emit(outputs_.Gather(probe, pairs)) : OkStatus();
  };
  STARBIT_RETURN_IF_ERROR(matcher_->Match(probe, EmitsPairs(kind_) ? nullptr : states, consume));
  return null_matches_ == nullptr ? OkStatus() : null_matches_->Find(probe, states);
}

Status JoinTable::NoteProbeRows(const Chunk& probe, Pairs pairs, MatchState* states) const {
  const RowSpan rows(pairs.probe_rows, pairs.count);
  if (mark_test_.has_value()) {
    STARBIT_ASSIGN_OR_RETURN(const Vector outcomes, mark_test_->Evaluate(probe, pairs));
    const Vector flat = outcomes.Flatten();
    for (size_t i = 0; i < rows.size(); ++i) {
      const MatchState state = flat.IsNull(i)                 ? MatchState::kOpen
                               : flat.data<int64_t>()[i] != 0 ? MatchState::kSettled
                                                              : MatchState::kNone;
      states[rows[i]] = std::max(states[rows[i]], state);
    }
  } else if (kind_ == JoinKind::kSingle) {
    for (const uint32_t row : rows) {
      if (std::exchange(states[row], MatchState::kSettled) == MatchState::kSettled) {
        return InvalidArgument("a subquery used as a value returned more than one row");
      }
    }
  } else {
    for (const uint32_t row : rows) states[row] = MatchState::kSettled;
  }
  return OkStatus();
}

void JoinTable::NoteBuildRows(Pairs pairs, MatchState* states) {
  // Where keys alone decide, the first probe row to reach a key's first build row marks them all,
  // and the others with that key have nothing left to do.
  const bool one_row_per_key =
      !EmitsPairs(kind_) && layout_.node.conditions.empty() && matcher_->MaxFanOut() > 8;
  std::atomic<bool>* matched = matched_.data();
  for (size_t i = 0; i < pairs.count; ++i) {
    std::atomic<bool>& mark = matched[pairs.build_rows[i]];
    // Reading first keeps the cache line shared between threads.
    const bool was_marked = mark.load(std::memory_order_relaxed);
    if (!was_marked) mark.store(true, std::memory_order_relaxed);
    if (one_row_per_key && states[pairs.probe_rows[i]] == MatchState::kNone) {
      states[pairs.probe_rows[i]] = was_marked ? MatchState::kSettled : MatchState::kOpen;
    }
  }
}

Status JoinTable::Finish(const Chunk& probe, const MatchState* states, Emit emit) const {
  if (!TracksProbeRows(kind_)) return OkStatus();
  if (kind_ == JoinKind::kMark) return emit(outputs_.WithMarks(probe, MakeMarks(probe, states)));
  const MatchState wanted = kind_ == JoinKind::kSemi ? MatchState::kSettled : MatchState::kNone;
  if (std::find(states, states + probe.rows, wanted) == states + probe.rows) return OkStatus();
  const Buffer buffer(probe.rows * sizeof(uint32_t));
  auto* rows = buffer.as<uint32_t>();
  size_t count = 0;
  for (uint32_t row = 0, size = probe.rows; row < size; ++row) {
    rows[count] = row;
    count += states[row] == wanted ? 1 : 0;
  }
  return emit(outputs_.Gather(probe, {rows, count}, {}));
}

Vector JoinTable::MakeMarks(const Chunk& probe, const MatchState* states) const {
  Vector marks(TypeId::kBoolean, probe.rows);
  for (size_t row = 0; row < probe.rows; ++row) {
    marks.mutable_data<int64_t>()[row] = states[row] == MatchState::kSettled ? 1 : 0;
  }
  const bool key_is_test = TestsOneKey(layout_.node) && facts_.rows > 0;
  if (!layout_.node.key_is_test && !mark_test_.has_value()) return marks;
  const Vector* key = key_is_test ? &probe.columns[layout_.probe.key_positions()[0]] : nullptr;
  for (size_t row = 0; row < probe.rows; ++row) {
    const bool is_unknown =
        key != nullptr ? facts_.has_null_key || key->IsNull(row) : states[row] == MatchState::kOpen;
    if (is_unknown && states[row] != MatchState::kSettled) marks.mutable_nulls()[row] = 1;
  }
  return marks;
}

StatusOr<uint64_t> JoinTable::Count(const Chunk& probe) const {
  return matcher_ == nullptr ? 0 : matcher_->Count(probe);
}

Status JoinTable::EmitBuildRows(size_t first, size_t count, Emit emit) const {
  const bool wanted = kind_ == JoinKind::kRightSemi;
  std::array<uint32_t, kChunkRows> rows;
  size_t found = 0;
  for (size_t row = first, end = first + count; row < end; ++row) {
    rows[found] = static_cast<uint32_t>(row);
    found += matched_[row].load(std::memory_order_relaxed) == wanted ? 1 : 0;
    if (row % (64 * kChunkRows) == 0) STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
    if (found == rows.size() || (row + 1 == end && found > 0)) {
      STARBIT_RETURN_IF_ERROR(
          emit(outputs_.Gather(Chunk(), {}, {rows.data(), std::exchange(found, 0)})));
    }
  }
  return OkStatus();
}

}  // namespace starbit
