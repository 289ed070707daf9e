#include "index/index_reader.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "index/costs.h"
#include "storage/roaring.h"

namespace starbit {
namespace {

std::vector<EntryRange> Complement(std::span<const EntryRange> ranges, uint32_t entries) {
  std::vector<EntryRange> others;
  uint32_t begin = 0;
  for (const EntryRange& range : ranges) {
    if (begin < range.begin) others.push_back({begin, range.begin});
    begin = range.end;
  }
  if (begin < entries) others.push_back({begin, entries});
  return others;
}

}  // namespace

IndexReader::IndexReader(Section section, uint32_t part_rows, Vector page_firsts,
                         ColumnReader values, ColumnReader starts, ColumnReader listed)
    : section_(std::move(section)),
      part_rows_(part_rows),
      page_firsts_(std::move(page_firsts)),
      values_(std::move(values)),
      starts_(std::move(starts)),
      listed_(std::move(listed)) {}

StatusOr<std::shared_ptr<const IndexReader>> IndexReader::Open(const Snapshot& snapshot,
                                                               const Part& part, IndexId index) {
  const FileRef& file = part.index(index).file;
  Directory& directory = snapshot.directory();
  return directory.objects.Get<IndexReader>({file.name.id, index}, [&]() -> StatusOr<IndexReader> {
    STARBIT_ASSIGN_OR_RETURN(const Section section, snapshot.OpenIndexSection(part, index));
    return Read(section, part, part.index(index).has_codes, directory.blocks);
  });
}

StatusOr<IndexReader> IndexReader::Read(const Section& section, const Part& part, bool has_codes,
                                        BlockCache& cache) {
  STARBIT_ASSIGN_OR_RETURN(const BlockData root, section.ReadRoot());
  ByteReader in(root.bytes);
  Vector page_firsts = in.ReadVector();
  STARBIT_ASSIGN_OR_RETURN(ColumnReader values, ColumnReader::Open(section, in, cache));
  STARBIT_ASSIGN_OR_RETURN(ColumnReader starts, ColumnReader::Open(section, in, cache));
  STARBIT_ASSIGN_OR_RETURN(ColumnReader listed, ColumnReader::Open(section, in, cache));
  IndexReader index(section, part.rows, std::move(page_firsts), std::move(values),
                    std::move(starts), std::move(listed));

  const uint32_t entries = index.entry_count();
  uint64_t rows = index.listed_.directory().rows;
  index.bitmaps_.resize(in.Count());
  for (size_t i = 0; i < index.bitmaps_.size(); ++i) {
    index.bitmaps_[i] = {in.Bounded(entries - 1), in.Bounded(part.rows), BlockRef::Read(in)};
    in.Expect(i == 0 || index.bitmaps_[i - 1].entry < index.bitmaps_[i].entry);
    index.bitmaps_[i].bits = index.bitmaps_[i].rows;
    rows += index.bitmaps_[i].rows;
  }
  const ColumnDirectory& value_column = index.values_.directory();
  in.Expect(rows == part.rows && index.starts_.directory().rows == entries + 1 &&
            index.page_firsts_.size() == value_column.granules.size() &&
            index.page_firsts_.type() == value_column.type);
  for (const ColumnReader* numbers : {&index.starts_, &index.listed_}) {
    in.Expect(numbers->directory().type == TypeId::kUInteger &&
              numbers->directory().ordinals->dictionary() == nullptr);
  }
  if (has_codes) STARBIT_RETURN_IF_ERROR(index.ReadCodes(part, in));
  if (!in.ok()) return section.Damaged("the directory of an index is malformed");
  index.slots_ = std::make_shared<BlockCache::Slots>(index.bitmaps_.size());
  if (value_column.granules.size() == 1) {
    STARBIT_ASSIGN_OR_RETURN(const Vector page, index.values_.ReadAll());
    index.only_page_ = page.Flatten();
  }
  return index;
}

Status IndexReader::ReadCodes(const Part& part, ByteReader& in) {
  form_ = in.Bounded(IndexForm::kLooseOutlinesAndCodes);
  for (Bitmap& bitmap : bitmaps_) {
    if (has_outlines()) bitmap.bits = in.Bounded(WordsFor(part.rows));
  }
  STARBIT_ASSIGN_OR_RETURN(ColumnReader codes, ColumnReader::Open(section_, in, cache()));
  const ColumnDirectory& column = codes.directory();
  in.Expect(column.type == TypeId::kUInteger && column.HasPlainIntegers() &&
            column.rows == part.rows && column.nulls == 0 &&
            1U << column.granule_shift == part.granule_rows && column.bounds.low >= 0 &&
            column.bounds.high < entry_count() && entry_count() <= kMostCodedEntries);
  codes_ = std::make_shared<const ColumnReader>(std::move(codes));
  return OkStatus();
}

StatusOr<std::vector<EntryRange>> IndexReader::FindEntriesOf(const ValueSet& wanted) const {
  const ColumnDirectory& column = values_.directory();
  Status status;
  Vector page = only_page_;
  uint32_t page_number = only_page_.size() > 0 ? 0 : kNoRow;
  auto entries = FindEntries(wanted, value_count(), [&](const Cut& cut) -> uint32_t {
    const auto pages = static_cast<uint32_t>(CountBefore(page_firsts_, page_firsts_.size(), cut));
    if (pages == 0 || !status.ok()) return 0;
    if (page_number != pages - 1) {
      page_number = pages - 1;
      const auto read = values_.ReadRange(column.FirstRow(page_number), column.RowsIn(page_number));
      status = read.status();
      if (!status.ok()) return 0;
      page = read->Flatten();
    }
    return column.FirstRow(page_number) + CountBefore(page, page.size(), cut);
  });
  STARBIT_RETURN_IF_ERROR(status);
  return entries;
}

StatusOr<IndexMatch> IndexReader::Match(std::span<const EntryRange> entries) const {
  IndexMatch match;
  const uint32_t morsels = MorselsOf(part_rows_);
  uint64_t outlined_rows = 0;
  auto bitmap = bitmaps_.begin();
  for (const EntryRange& range : entries) {
    bitmap = std::partition_point(bitmap, bitmaps_.end(),
                                  [&](const Bitmap& b) { return b.entry < range.begin; });
    for (; bitmap != bitmaps_.end() && bitmap->entry < range.end; ++bitmap) {
      match.bitmaps.push_back(bitmap - bitmaps_.begin());
      match.rows += bitmap->rows;
      const uint32_t bytes = bitmap->block.raw_bytes;
      match.bitmap_bytes += bytes;
      if (has_outlines()) {
        match.bitmap_nanos += cost::kContainer + bytes * cost::kArrayByte;
        outlined_rows += uint64_t{64} * bitmap->bits;
        continue;
      }
      match.bitmap_nanos +=
          morsels * cost::kContainer +
          bytes * (bytes < 2 * bitmap->rows ? cost::kBitsetByte : cost::kArrayByte);
    }
  }
  if (has_outlines()) {
    match.entries.assign(entries.begin(), entries.end());
    match.bitmap_nanos +=
        static_cast<double>(std::min<uint64_t>(outlined_rows, part_rows_)) * cost::kOutlinedRow;
  }
  const uint32_t listed_rows = listed_.directory().rows;
  if (listed_rows == 0 || entries.empty()) return match;

  std::vector<uint32_t> edges;
  for (const EntryRange& range : entries) edges.insert(edges.end(), {range.begin, range.end});
  STARBIT_ASSIGN_OR_RETURN(const Vector starts, starts_.Read(edges));
  int64_t last_end = 0;
  for (size_t i = 0; i < edges.size(); i += 2) {
    const int64_t begin = starts.data<int64_t>()[i];
    const int64_t end = starts.data<int64_t>()[i + 1];
    if (begin < last_end || begin > end || end > listed_rows) {
      return section_.Damaged("the lists of an index are malformed");
    }
    last_end = end;
    if (begin == end) continue;
    match.listed.push_back({static_cast<uint32_t>(begin), static_cast<uint32_t>(end)});
    match.rows += end - begin;
    match.listed_nanos += static_cast<double>(end - begin) * cost::kShortListRow;
  }
  return match;
}

StatusOr<IndexMatch> IndexReader::Find(const ValueSet& wanted) const {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<EntryRange> entries, FindEntriesOf(wanted));
  if (has_outlines()) return Match(entries);
  const uint32_t all_entries = entry_count();
  uint32_t wanted_entries = 0;
  for (const EntryRange& range : entries) wanted_entries += range.end - range.begin;
  const auto match_side = [&](bool inverted) -> StatusOr<IndexMatch> {
    if (!inverted) return Match(entries);
    STARBIT_ASSIGN_OR_RETURN(IndexMatch others, Match(Complement(entries, all_entries)));
    others.inverted = true;
    others.rows = part_rows_ - others.rows;
    return others;
  };
  // The side with fewer entries is the cheaper one, unless it has most of the rows.
  STARBIT_ASSIGN_OR_RETURN(IndexMatch first, match_side(wanted_entries > all_entries / 2));
  if ((first.rows > part_rows_ / 2) == first.inverted) return first;
  STARBIT_ASSIGN_OR_RETURN(IndexMatch second, match_side(!first.inverted));
  const auto nanos = [](const IndexMatch& match) {
    return match.bitmap_nanos + match.listed_nanos;
  };
  return std::move(nanos(first) <= nanos(second) ? first : second);
}

StatusOr<IndexMatch> IndexReader::FindUnmatched() const {
  return Match(std::array{EntryRange{value_count() + 1, entry_count()}});
}

StatusOr<IndexMatch> IndexReader::FindAll() const {
  return Match(std::array{EntryRange{0, entry_count()}});
}

StatusOr<Chunk> IndexReader::ReadSizes() const {
  const uint32_t entries = entry_count();
  STARBIT_ASSIGN_OR_RETURN(const Vector values, ReadValues());
  STARBIT_ASSIGN_OR_RETURN(const Vector starts, starts_.ReadRange(0, entries + 1));
  Vector sizes(TypeId::kBigInt, entries);
  auto* size_of = sizes.mutable_data<int64_t>();
  for (uint32_t entry = 0; entry < entries; ++entry) {
    size_of[entry] = starts.data<int64_t>()[entry + 1] - starts.data<int64_t>()[entry];
  }
  for (const Bitmap& bitmap : bitmaps_) size_of[bitmap.entry] += bitmap.rows;
  const Vector nulls = Vector::Repeat(Value::Null(values.type()), Postings::kSpecialEntries);
  return Chunk{{Concatenate(values.type(), std::array{values, nulls}), sizes}, entries};
}

StatusOr<std::vector<uint32_t>> IndexReader::ReadListed(const IndexMatch& match) const {
  std::vector<uint32_t> rows;
  for (const EntryRange& range : match.listed) {
    for (uint32_t position = range.begin; position < range.end; ++position)
      rows.push_back(position);
  }
  if (rows.empty()) return rows;
  STARBIT_ASSIGN_OR_RETURN(const Vector listed, listed_.Read(rows));
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t row = listed.data<uint64_t>()[i];
    if (row >= part_rows_) return section_.Damaged("an index lists a row that its part lacks");
    rows[i] = static_cast<uint32_t>(row);
  }
  return rows;
}

Status IndexReader::Validate(const Bitmap& bitmap, std::string_view bytes) const {
  if (IsValidBitmap(bytes, bitmap.bits, has_outlines() ? WordsFor(part_rows_) : part_rows_))
    return OkStatus();
  return section_.Damaged("a bitmap is malformed");
}

Status IndexReader::FetchBitmaps(const BlockCache::Guard& guard, std::span<const uint32_t> bitmaps,
                                 const char** addresses) const {
  std::vector<Section::Request> requests;
  for (size_t i = 0; i < bitmaps.size(); ++i) {
    addresses[i] = (*slots_)[bitmaps[i]].load();
    if (addresses[i] == nullptr) requests.push_back({&section_, bitmaps_[bitmaps[i]].block});
  }
  if (requests.empty()) return OkStatus();
  size_t i = 0;
  return Section::ReadEach(requests, [&](size_t /*request*/, std::string_view bytes) -> Status {
    while (addresses[i] != nullptr) ++i;
    STARBIT_RETURN_IF_ERROR(Validate(bitmaps_[bitmaps[i]], bytes));
    addresses[i] = cache().Insert(guard, slots_, bitmaps[i], bytes.size(), [&](char* block) {
      std::memcpy(block, bytes.data(), bytes.size());
      return true;
    });
    return OkStatus();
  });
}

void IndexReader::FillOutline(const Vector& codes, uint32_t entry, size_t first,
                              std::vector<uint32_t>& rows) {
  const std::vector<uint32_t> words(rows.begin() + static_cast<ptrdiff_t>(first), rows.end());
  rows.resize(first);
  for (const uint32_t word : words) {
    for (uint32_t row = 64 * word; row < std::min(size_t{64} * (word + 1), codes.size()); ++row) {
      if (codes.data<int64_t>()[row] == entry) rows.push_back(row);
    }
  }
}

StatusOr<Postings> IndexReader::ReadAll() const {
  STARBIT_ASSIGN_OR_RETURN(const Vector codes, codes_ != nullptr ? codes_->ReadAll() : Vector());
  STARBIT_ASSIGN_OR_RETURN(const Vector values, values_.ReadAll());
  STARBIT_ASSIGN_OR_RETURN(const Vector starts, starts_.ReadAll());
  STARBIT_ASSIGN_OR_RETURN(const Vector listed, listed_.ReadAll());
  Postings postings{values.Flatten(), {0}};
  std::vector<uint32_t> rows;
  auto bitmap = bitmaps_.begin();
  for (uint32_t entry = 0; entry + 1 < starts.size(); ++entry) {
    const uint64_t end = std::min<uint64_t>(starts.data<uint64_t>()[entry + 1], listed.size());
    for (uint64_t i = starts.data<uint64_t>()[entry]; i < end; ++i) {
      rows.push_back(static_cast<uint32_t>(listed.data<int64_t>()[i]));
    }
    if (bitmap != bitmaps_.end() && bitmap->entry == entry) {
      STARBIT_ASSIGN_OR_RETURN(const BlockData block, section_.Read(bitmap->block));
      STARBIT_RETURN_IF_ERROR(Validate(*bitmap++, block.bytes));
      const size_t first = rows.size();
      BitmapView(block.bytes.data()).AppendRows(rows);
      if (has_outlines()) FillOutline(codes, entry, first, rows);
    }
    const auto has_other_code = [&](uint32_t row) {
      return row >= codes.size() || codes.data<int64_t>()[row] != entry;
    };
    if (codes_ != nullptr &&
        std::any_of(rows.begin() + postings.starts.back(), rows.end(), has_other_code)) {
      return section_.Damaged("the codes of an index differ from its bitmaps");
    }
    postings.starts.push_back(static_cast<uint32_t>(rows.size()));
  }
  postings.rows = Buffer(rows.size() * sizeof(uint32_t));
  std::copy(rows.begin(), rows.end(), postings.rows.as<uint32_t>());
  return postings;
}

size_t IndexReader::bytes() const {
  return page_firsts_.bytes() + only_page_.bytes() + values_.bytes() + starts_.bytes() +
         listed_.bytes() + (codes_ != nullptr ? codes_->bytes() : 0) +
         bitmaps_.size() * (sizeof(Bitmap) + sizeof(BlockCache::Slot));
}

}  // namespace starbit
