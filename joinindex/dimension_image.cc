#include "joinindex/dimension_image.h"

#include <algorithm>

#include "compute/dictionary.h"

namespace starbit {
namespace {

StatusOr<std::vector<Vector>> ReadParts(const Snapshot& snapshot, const Table& table,
                                        ColumnId column) {
  std::vector<Vector> pieces;
  for (const Part& part : table.parts) {
    STARBIT_ASSIGN_OR_RETURN(pieces.emplace_back(), snapshot.ReadLive(table, part, column));
  }
  return pieces;
}

StatusOr<DimensionKeys> BuildKeys(const Snapshot& snapshot, const Table& dimension) {
  if (dimension.live_rows() >= kNoRow / 2) {
    return OutOfRange("table ", QuoteName(dimension.schema.name),
                      " has too many rows to serve as a dimension");
  }
  std::vector<Vector> columns;
  for (const ColumnId column : dimension.schema.primary_key) {
    STARBIT_ASSIGN_OR_RETURN(const auto pieces, ReadParts(snapshot, dimension, column));
    columns.push_back(Concatenate(dimension.schema.column(column).type, pieces));
  }
  DimensionKeys keys;
  keys.lookup = std::make_shared<KeyLookup>(columns);
  keys.all = std::make_unique<KeySet>(columns, keys.lookup);
  keys.slot_of_row.resize(columns[0].size());
  keys.lookup->Find(columns, keys.slot_of_row.data());
  keys.occupied.resize(WordsFor(size_t{keys.lookup->missing()} + 1));
  for (const uint32_t slot : keys.slot_of_row) SetBit(keys.occupied.data(), slot);
  return keys;
}

}  // namespace

StatusOr<std::shared_ptr<const DimensionKeys>> DimensionKeys::Get(const Snapshot& snapshot,
                                                                  const Table& dimension) {
  return snapshot.directory().objects.Get<DimensionKeys>(
      {dimension.content_id}, [&] { return BuildKeys(snapshot, dimension); });
}

size_t DimensionKeys::bytes() const {
  return lookup->bytes() + all->bytes() + 4 * slot_of_row.size() + 8 * occupied.size();
}

template <typename Visitor>
void DimensionAttribute::VisitCodes(Visitor&& visit) const {
  if (dictionary_->size() <= 1U << 8) return visit(uint8_t{});
  if (dictionary_->size() <= 1U << 16) return visit(uint16_t{});
  visit(uint32_t{});
}

DimensionAttribute::DimensionAttribute(const Vector& interned, const DimensionKeys& keys)
    : dictionary_(interned.dictionary()) {
  VisitCodes([&]<typename Code>(Code) {
    const size_t slots = size_t{keys.lookup->missing()} + 1;
    codes_ = Buffer(slots * sizeof(Code));
    Code* codes = codes_.as<Code>();
    std::fill_n(codes, slots, static_cast<Code>(dictionary_->size() - 1));
    for (size_t row = 0; row < interned.size(); ++row) {
      codes[keys.slot_of_row[row]] = static_cast<Code>(interned.codes()[row]);
    }
  });
}

StatusOr<std::shared_ptr<const DimensionAttribute>> DimensionAttribute::Get(
    const Snapshot& snapshot, const Table& dimension, ColumnId column) {
  return snapshot.directory().objects.Get<DimensionAttribute>(
      {dimension.content_id, column}, [&]() -> StatusOr<DimensionAttribute> {
        STARBIT_ASSIGN_OR_RETURN(const auto keys, DimensionKeys::Get(snapshot, dimension));
        STARBIT_ASSIGN_OR_RETURN(const auto pieces, ReadParts(snapshot, dimension, column));
        return DimensionAttribute(Intern(dimension.schema.column(column).type, pieces), *keys);
      });
}

Vector DimensionAttribute::Gather(RowSpan slots) const {
  Vector result(dictionary_, slots.size());
  VisitCodes([&]<typename Code>(Code) {
    const Code* codes = codes_.as<Code>();
    uint32_t* __restrict out = result.mutable_codes();
    const size_t count = slots.size();
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) out[i] = codes[slots[i]];
  });
  return result;
}

StatusOr<ReachedAttribute> FollowPath(const Snapshot& snapshot, const IndexSchema& index,
                                      std::vector<Vector> foreign_key) {
  std::vector<Vector> values = std::move(foreign_key);
  const auto rows = static_cast<uint32_t>(values[0].size());
  const Buffer slot_memory(rows * sizeof(uint32_t));
  const RowSpan slots(slot_memory.as<uint32_t>(), rows);
  std::shared_ptr<const DimensionKeys> keys;
  // A row that misses at one hop has a NULL key for the next, and so misses at the last.
  for (size_t hop = 0; hop < index.path.size(); ++hop) {
    const Table& dimension = snapshot.manifest().table(index.path[hop].dimension);
    STARBIT_ASSIGN_OR_RETURN(keys, DimensionKeys::Get(snapshot, dimension));
    keys->lookup->Find(values, slot_memory.as<uint32_t>());
    values.clear();
    for (const ColumnId column : index.ColumnsNeededAt(hop)) {
      STARBIT_ASSIGN_OR_RETURN(const auto attribute,
                               DimensionAttribute::Get(snapshot, dimension, column));
      values.push_back(attribute->Gather(slots));
    }
  }
  ReachedAttribute reached{std::move(values[0])};
  const uint32_t* codes = reached.values.codes();
  const size_t null_code = reached.values.dictionary()->size() - 1;
  for (uint32_t row = 0; row < rows; ++row) {
    if (codes[row] == null_code && !keys->HasRow(slots[row])) reached.unmatched.push_back(row);
  }
  return reached;
}

}  // namespace starbit
