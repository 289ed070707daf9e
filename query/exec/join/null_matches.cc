#include "query/exec/join/null_matches.h"

#include <algorithm>

#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

// These rows of the keys whose bit in `skipped` is clear.
std::vector<Vector> TakeComparedKeys(std::span<const Vector> keys, uint64_t skipped, RowSpan rows) {
  std::vector<Vector> taken;
  for (size_t key = 0; key < keys.size(); ++key) {
    if ((skipped >> key & 1) == 0) taken.push_back(keys[key].Take(rows));
  }
  return taken;
}

std::unique_ptr<KeyTable> MakeTableFor(std::span<const Vector> keys) {
  std::vector<Type> types;
  for (const Vector& key : keys) types.push_back(key.type());
  return std::make_unique<KeyTable>(std::move(types));
}

RowSpan ChunkOfRows(RowSpan rows, size_t first) {
  return rows.subspan(first, std::min(kChunkRows, rows.size() - first));
}

}  // namespace

NullMatches::NullMatches(const JoinLayout& layout, const Chunk& build, const ExecContext& context)
    : layout_(layout),
      context_(context),
      build_keys_(layout.build.KeysOf(build)),
      table_memory_(context.work.memory, "a join") {}

StatusOr<std::unique_ptr<NullMatches>> NullMatches::Make(const JoinLayout& layout,
                                                         const Chunk& build,
                                                         const ExecContext& context,
                                                         MemoryReservation& memory) {
  STARBIT_RETURN_IF_ERROR(memory.Grow(build.rows * sizeof(uint32_t)));
  std::unique_ptr<NullMatches> matches(new NullMatches(layout, build, context));
  matches->build_groups_ = matches->GroupRows(matches->build_keys_, build.rows, nullptr);
  return matches;
}

NullMatches::RowGroups NullMatches::GroupRows(std::span<const Vector> keys, size_t rows,
                                              const MatchState* states) const {
  const JoinNode& node = layout_.node;
  std::vector<size_t> nullable;
  KeyMask strict = 0;
  for (size_t key = 0; key < keys.size(); ++key) {
    if (EntriesOf(keys[key]).nulls() == nullptr || node.keys[key].nulls_match) continue;
    nullable.push_back(key);
    if (key < node.plain_keys) strict |= KeyMask{1} << key;
  }
  RowGroups groups;
  auto group = groups.end();
  for (uint32_t row = 0; row < rows; ++row) {
    if (states != nullptr && states[row] != MatchState::kNone) continue;
    KeyMask mask = 0;
    for (const size_t key : nullable) mask |= KeyMask{keys[key].IsNull(row)} << key;
    if ((mask & strict) != 0) continue;
    if (group == groups.end() || group->first != mask) group = groups.try_emplace(mask).first;
    group->second.push_back(row);
  }
  return groups;
}

StatusOr<const KeyTable*> NullMatches::TableOf(KeyMask group, KeyMask skipped) const {
  constexpr size_t kMaxTables = 1024;
  const std::lock_guard lock(mutex_);
  const auto known = tables_.find({group, skipped});
  if (known != tables_.end()) return known->second.get();
  if (tables_.size() == kMaxTables) return nullptr;
  std::unique_ptr<KeyTable>& kept = tables_[{group, skipped}];

  const RowSpan rows = build_groups_.at(group);
  const uint64_t bytes_before = table_memory_.bytes();
  const Buffer ids(kChunkRows * sizeof(uint32_t));
  std::unique_ptr<KeyTable> table;
  for (size_t first = 0; first < rows.size(); first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
    const std::vector<Vector> keys =
        TakeComparedKeys(build_keys_, skipped, ChunkOfRows(rows, first));
    if (table == nullptr) table = MakeTableFor(keys);
    table->Insert(keys, ids.as<uint32_t>());
    if (!table_memory_.Resize(bytes_before + table->bytes()).ok() ||
        context_.work.memory.ShouldSpill(2 * table_memory_.bytes())) {
      STARBIT_RETURN_IF_ERROR(table_memory_.Resize(bytes_before));
      return nullptr;
    }
  }
  kept = std::move(table);
  return kept.get();
}

Status NullMatches::MatchGroups(std::span<const Vector> keys, RowSpan rows, KeyMask group,
                                KeyMask skipped, MatchState* states) const {
  const std::vector<Vector> compared = TakeComparedKeys(keys, skipped, rows);
  if (compared.empty()) {
    for (const uint32_t row : rows) states[row] = MatchState::kOpen;
    return OkStatus();
  }
  std::vector<uint32_t> ids(rows.size());
  STARBIT_ASSIGN_OR_RETURN(const KeyTable* table, TableOf(group, skipped));
  if (table != nullptr) {
    table->Find(compared, ids.data());
    for (size_t i = 0; i < rows.size(); ++i) {
      if (ids[i] != kNoRow) states[rows[i]] = MatchState::kOpen;
    }
    return OkStatus();
  }
  // Without a table of the build rows, they pass one of these probe rows.
  const std::unique_ptr<KeyTable> own = MakeTableFor(compared);
  own->Insert(compared, ids.data());
  std::vector<bool> is_met(own->size());
  const RowSpan build_rows = build_groups_.at(group);
  std::vector<uint32_t> found;
  for (size_t first = 0; first < build_rows.size(); first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
    const RowSpan some = ChunkOfRows(build_rows, first);
    found.resize(some.size());
    own->Find(TakeComparedKeys(build_keys_, skipped, some), found.data());
    for (const uint32_t id : found) {
      if (id != kNoRow) is_met[id] = true;
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (is_met[ids[i]]) states[rows[i]] = MatchState::kOpen;
  }
  return OkStatus();
}

Status NullMatches::Find(const Chunk& probe, MatchState* states) const {
  const std::vector<Vector> keys = layout_.probe.KeysOf(probe);
  for (auto& [own_nulls, rows] : GroupRows(keys, probe.rows, states)) {
    // The groups with the last keys NULL come first, and tend to take more rows.
    for (auto group = build_groups_.rbegin(); group != build_groups_.rend() && !rows.empty();
         ++group) {
      const KeyMask skipped = own_nulls | group->first;
      if (skipped == 0) continue;
      STARBIT_RETURN_IF_ERROR(MatchGroups(keys, rows, group->first, skipped, states));
      std::erase_if(rows, [&](uint32_t row) { return states[row] != MatchState::kNone; });
    }
  }
  return OkStatus();
}

}  // namespace starbit
