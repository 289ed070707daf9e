#include "table/row_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/sort/sorted_runs.h"
#include "compute/vectors/arrange.h"
#include "compute/vectors/vector_builder.h"
#include "joinindex/path_reader.h"

namespace starbit {
namespace {

// Computes one key from the rows of a source.
class KeyReader {
 public:
  // `lookups` is how many rows may follow a join index's path, also in later calls.
  KeyReader(const Snapshot& snapshot, const Table& table, ColumnSource source, uint64_t lookups,
            const WorkContext& work)
      : snapshot_(snapshot), table_(table), source_(source), lookups_(lookups), work_(work) {}

  // A join index gives a second vector, which tells the rows that reach no row from other NULLs.
  StatusOr<std::vector<Vector>> Read(size_t position) const {
    const std::vector<ClusterKey>& clustering = table_.schema.cluster_by;
    const bool is_sort_key = position >= clustering.size();
    if (!is_sort_key && clustering[position].expr == nullptr)
      return Follow(table_.index(clustering[position].index).schema);
    STARBIT_ASSIGN_OR_RETURN(
        Vector key, is_sort_key ? ReadColumn(table_.schema.sort_key[position - clustering.size()])
                                : Evaluate(clustering[position].expr));
    return std::vector{std::move(key)};
  }

 private:
  StatusOr<Vector> ReadColumn(ColumnId id) const {
    const ColumnSchema& column = table_.schema.column(id);
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Vector> pieces, source_(column));
    return Arrange(column.type, pieces, {}, work_.cancellation);
  }

  StatusOr<Chunk> ReadColumns(std::span<const ColumnId> ids) const {
    Chunk all;
    for (const ColumnId id : ids) {
      STARBIT_ASSIGN_OR_RETURN(all.columns.emplace_back(), ReadColumn(id));
    }
    all.rows = all.columns[0].size();
    return all;
  }

  StatusOr<Vector> Map(const Chunk& all, size_t step, Type type,
                       absl::FunctionRef<StatusOr<Vector>(Chunk)> compute) const {
    std::vector<Vector> pieces;
    for (size_t first = 0; first < all.rows; first += step) {
      STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      STARBIT_ASSIGN_OR_RETURN(pieces.emplace_back(),
                               compute(all.Slice(first, std::min(step, all.rows - first))));
    }
    return Arrange(type, pieces, {}, work_.cancellation);
  }

  StatusOr<Vector> Evaluate(const ExprPtr& expr) const {
    if (expr->kind == ExprKind::kColumn) return ReadColumn(expr->column);
    const std::vector<ColumnId> ids = ColumnsOf(*expr);
    STARBIT_ASSIGN_OR_RETURN(const Chunk all, ReadColumns(ids));
    const Evaluator evaluator(expr, ids);
    const Vector null = Vector::Repeat(Value::Null(expr->type), 1);
    return Map(all, kChunkRows, expr->type, [&](const Chunk& some) {
      if (StatusOr<Vector> values = evaluator.Evaluate(some); values.ok()) return values;
      return Map(some, 1, expr->type,
                 [&](const Chunk& row) { return evaluator.Evaluate(row).value_or(null); });
    });
  }

  StatusOr<std::vector<Vector>> Follow(const IndexSchema& index) const {
    STARBIT_ASSIGN_OR_RETURN(const Chunk keys, ReadColumns(index.OwnColumns()));
    STARBIT_ASSIGN_OR_RETURN(
        PathReader path,
        PathReader::Plan(snapshot_, index, std::max<uint64_t>(lookups_, keys.rows), work_));
    size_t step = kMorselRows;
    if (path.search_row_bytes() > 0) {
      step = std::max(kChunkRows,
                      work_.memory.RoomForSlices() / work_.threads / path.search_row_bytes());
    }
    MemoryReservation memory(work_.memory, "the rows being written");
    memory.ResizeUpTo(std::min(step, keys.rows) * path.search_row_bytes());
    Vector unmatched(
        std::make_shared<const Vector>(
            Vector::Of(TypeId::kBoolean, std::array{Value::Boolean(false), Value::Boolean(true)})),
        keys.rows);
    uint32_t* flags = unmatched.mutable_codes();
    const auto follow = [&](Chunk some) -> StatusOr<Vector> {
      STARBIT_ASSIGN_OR_RETURN(ReachedAttribute reached, path.Follow(std::move(some.columns)));
      std::fill_n(flags, some.rows, 0);
      for (const uint32_t row : reached.unmatched) flags[row] = 1;
      flags += some.rows;
      return std::move(reached.values);
    };
    const Table& last = snapshot_.manifest().table(index.path.back().dimension);
    STARBIT_ASSIGN_OR_RETURN(Vector values,
                             Map(keys, step, last.schema.column(index.column).type, follow));
    return std::vector{std::move(values), std::move(unmatched)};
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const ColumnSource source_;
  const uint64_t lookups_;
  const WorkContext& work_;
};

// Neighbouring keys with small dictionaries become one integer, which holds the rank of each.
std::vector<Vector> PackRanks(std::vector<Vector> keys) {
  std::vector<Vector> packed;
  int free_bits = 0;
  for (Vector& taken : keys) {
    Vector key = std::move(taken);
    if (!key.is_dictionary() ||
        key.dictionary()->size() > std::min<size_t>(key.size(), kMorselRows)) {
      packed.push_back(std::move(key));
      free_bits = 0;
      continue;
    }
    const std::vector<uint32_t> codes = SortRows({key.dictionary().get(), 1});
    std::vector<uint32_t> ranks(codes.size());
    for (uint32_t rank = 0; rank < codes.size(); ++rank) ranks[codes[rank]] = rank;
    const auto bits = static_cast<int>(std::bit_width(codes.size()));
    if (bits > free_bits) {
      packed.push_back(Vector::Repeat(Value::BigInt(0), key.size()));
      free_bits = 63;
    }
    free_bits -= bits;
    const uint32_t* code = key.codes();
    for (int64_t& word : std::span(packed.back().mutable_data<int64_t>(), key.size())) {
      word = word << bits | ranks[*code++];
    }
  }
  return packed;
}

}  // namespace

uint64_t ScratchBytesPerRow(const TableSchema& schema) {
  uint64_t bytes = (schema.order_keys() == 0 ? 16 : 32) + 16 * schema.cluster_by.size();
  for (const ColumnId key : schema.sort_key) bytes += schema.column(key).type.is_string() ? 64 : 16;
  return bytes;
}

StatusOr<std::vector<uint32_t>> SortedRows(const Snapshot& snapshot, const Table& table,
                                           ColumnSource source, const WorkContext& work) {
  std::vector<uint32_t> order;
  std::vector<std::vector<Vector>> by_key(table.schema.order_keys());
  if (by_key.empty()) return order;
  const KeyReader reader(snapshot, table, source, 0, work);
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(by_key.size(), [&](size_t i, size_t) -> Status {
    STARBIT_ASSIGN_OR_RETURN(by_key[i], reader.Read(i));
    const Vector& last = by_key[i].back();
    if (by_key[i].size() > 1 && std::count(last.codes(), last.codes() + last.size(), 1) == 0)
      by_key[i].pop_back();
    return OkStatus();
  }));
  std::vector<Vector> keys;
  for (std::vector<Vector>& some : by_key) std::ranges::move(some, std::back_inserter(keys));
  MemoryReservation memory(work.memory, "the rows being written");
  memory.ResizeUpTo(keys[0].size() * ScratchBytesPerRow(table.schema));
  STARBIT_ASSIGN_OR_RETURN(order, SortRowsInSteps(PackRanks(std::move(keys)), work));
  if (std::is_sorted(order.begin(), order.end())) order = {};
  return order;
}

StatusOr<std::vector<Vector>> KeysOfRows(const Snapshot& snapshot, const Table& table,
                                         const Part& part, RowSpan rows, const WorkContext& work) {
  const auto source = [&](const ColumnSchema& column) -> StatusOr<std::vector<Vector>> {
    STARBIT_ASSIGN_OR_RETURN(const Vector values,
                             snapshot.ReadRows(table, part, column.id, rows, work.cancellation));
    return std::vector{values.Flatten()};
  };
  const KeyReader reader(snapshot, table, source, part.rows, work);
  std::vector<Vector> keys;
  for (size_t i = 0; i < table.schema.order_keys(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Vector> some, reader.Read(i));
    // Copies, or they would keep whole dictionaries alive.
    for (const Vector& key : some) keys.push_back(CopyOf(key.Flatten()));
  }
  return keys;
}

}  // namespace starbit
