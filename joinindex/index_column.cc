#include "joinindex/index_column.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "compute/kernels/lists.h"
#include "compute/vectors/dictionary.h"
#include "joinindex/change_log.h"

namespace starbit {

struct IndexColumn::Values {
  struct State {
    explicit State(Type type) : dictionary(type) {}

    std::mutex mutex;
    GrowingDictionary dictionary;
  };

  static size_t bytes() { return sizeof(State); }

  std::unique_ptr<State> state;
  uint64_t id = NewRandomId();
};

bool HasCodes(const Table& table, const Index& index) {
  const auto has_codes = [&](const Part& part) { return part.index(index.schema.id).has_codes; };
  return !table.parts.empty() && std::all_of(table.parts.begin(), table.parts.end(), has_codes);
}

StatusOr<std::unique_ptr<const IndexColumn>> IndexColumn::Open(const Snapshot& snapshot,
                                                               const Table& table,
                                                               const Index& index) {
  std::unique_ptr<IndexColumn> column(new IndexColumn(snapshot, table, index));
  const Type type = snapshot.manifest()
                        .table(index.schema.path.back().dimension)
                        .schema.column(index.schema.column)
                        .type;
  // After a rollback, the id may go to an index of another type.
  column->key_ = {index.schema.id, static_cast<uint64_t>(type.id),
                  uint64_t{type.precision} << 8 | type.scale};
  // Values that have gone from the dimension are forgotten whenever the oldest part is indexed
  // anew.
  STARBIT_ASSIGN_OR_RETURN(
      column->values_, snapshot.directory().objects.Get<Values>(
                           column->key_, table.parts[0].index(index.schema.id).file.name.id, [&] {
                             return StatusOr<Values>(Values{std::make_unique<Values::State>(type)});
                           }));
  return column;
}

StatusOr<std::vector<uint32_t>> IndexColumn::CodesOf(const Vector& values,
                                                     const WorkContext& work) const {
  MemoryReservation memory(work.memory, "the values of a join index");
  memory.ResizeUpTo(GrowingDictionary::BytesFor(values.size(), SampleRowBytes(values)));
  const Buffer codes(values.size() * sizeof(uint32_t));
  const std::lock_guard lock(values_->state->mutex);
  GrowingDictionary& dictionary = values_->state->dictionary;
  if (values.size() > 0)
    STARBIT_RETURN_IF_ERROR(dictionary.Add(values, codes.as<uint32_t>(), work.cancellation));
  snapshot_->directory().objects.Resize<Values>(key_, dictionary.bytes());
  return std::vector(codes.as<uint32_t>(), codes.as<uint32_t>() + values.size());
}

StatusOr<IndexColumn::InPart> IndexColumn::Map(const Part& part, const IndexReader& reader,
                                               const WorkContext& work) const {
  InPart mapped;
  STARBIT_ASSIGN_OR_RETURN(const Vector values, reader.ReadValues());
  STARBIT_ASSIGN_OR_RETURN(mapped.code_of_entry, CodesOf(values, work));
  mapped.code_of_entry.resize(reader.code_limit(), GrowingDictionary::kNullCode);
  const auto used =
      std::span(mapped.code_of_entry).first(reader.codes()->directory().bounds.high + 1);
  mapped.counts_up = std::ranges::adjacent_find(
                         used, [](uint32_t a, uint32_t b) { return a + 1 != b; }) == used.end();

  STARBIT_ASSIGN_OR_RETURN(const auto stale,
                           StaleRows::Get(*snapshot_, *table_, part, *index_, work));
  if (stale == nullptr || stale->rows.size() == 0) return mapped;
  const Postings& current = stale->current;
  STARBIT_ASSIGN_OR_RETURN(std::vector<uint32_t> codes, CodesOf(current.values, work));
  codes.resize(current.entries(), GrowingDictionary::kNullCode);
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (uint32_t entry = 0; entry < current.entries(); ++entry) {
    for (const uint32_t row : current.RowsOf(entry, entry + 1))
      pairs.emplace_back(row, codes[entry]);
  }
  std::ranges::sort(pairs);
  for (const auto& [row, code] : pairs) {
    mapped.stale_rows.push_back(row);
    mapped.stale_codes.push_back(code);
  }
  return mapped;
}

StatusOr<std::shared_ptr<const IndexColumn::InPart>> IndexColumn::OpenPart(
    const Part& part, ColumnReaderPtr& entries, const WorkContext& work) const {
  const IndexId id = index_->schema.id;
  STARBIT_ASSIGN_OR_RETURN(const auto reader, IndexReader::Open(*snapshot_, part, id));
  entries = reader->codes();
  const uint64_t log = PendingEntries(*index_, part).empty() ? 0 : index_->log.back().file.name.id;
  return snapshot_->directory().objects.Get<InPart>({part.index(id).file.name.id, id},
                                                    values_->id ^ log,
                                                    [&] { return Map(part, *reader, work); });
}

StatusOr<Vector> IndexColumn::Read(const InPart& part, const ColumnReader& entries,
                                   const RowRuns& rows) const {
  std::call_once(fixed_, [&] {
    const std::lock_guard lock(values_->state->mutex);
    dictionary_ = values_->state->dictionary.Entries();
  });
  const RowSpan wanted = rows.rows();
  const IntRange bounds = {0, static_cast<int64_t>(part.code_of_entry.size()) - 1};
  STARBIT_ASSIGN_OR_RETURN(const Vector stored, entries.Read(rows, {bounds, /*narrow=*/true}));
  Vector result(dictionary_, wanted.size());
  const RowSpan own(stored.data<uint32_t>(), wanted.size());
  if (part.counts_up) {
    const uint32_t first = part.code_of_entry[0];
    OffsetsUpTo({stored.data<int32_t>(), wanted.size()}, -int64_t{first},
                first + entries.directory().bounds.high, result.mutable_codes());
  } else {
    GatherCodes(part.code_of_entry.data(), own, result.mutable_codes());
  }

  auto row = wanted.begin();
  for (auto stale = part.stale_rows.begin(); row != wanted.end();) {
    stale = std::lower_bound(stale, part.stale_rows.end(), *row);
    if (stale == part.stale_rows.end()) break;
    row = std::lower_bound(row, wanted.end(), *stale);
    if (row == wanted.end() || *row != *stale) continue;
    result.mutable_codes()[row++ - wanted.begin()] =
        part.stale_codes[stale - part.stale_rows.begin()];
  }
  return result;
}

}  // namespace starbit
