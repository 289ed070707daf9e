#include "storage/column_reader.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "base/string_arena.h"
#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// The block of every constant granule.
constexpr std::array<char, kPaddingBytes> kNoBlock = {};

// Blocks cannot leave the cache while they are read, so a read holds this much of text at a time.
constexpr size_t kMaxHeldBytes = size_t{2} << 20;

// Collects the values of rows, granule by granule.
class Gatherer {
 public:
  Gatherer(const ColumnDirectory& column, size_t rows, ReadForm form = {})
      : column_(column), form_(form) {
    if (!column.ordinals) {
      values_ = Vector(column.type, rows);
      arena_ = std::make_shared<StringArena>();
      values_.Retain(arena_);
    } else if (column.ordinals->dictionary() != nullptr) {
      values_ = Vector(column.ordinals->dictionary(), rows);
    } else if (form.narrow && column.HasPlainIntegers()) {
      values_ = Vector::Narrow(column.type, rows, *form.bounds);
    } else {
      values_ = Vector(TypeId::kBigInt, rows);
    }
  }

  // `view_of(i)` gives the granule of the i-th run.
  template <typename ViewOf>
  void Add(const RowRuns& rows, ViewOf view_of) {
    const std::span<const RowRuns::Run> runs = rows.runs();
    if (column_.ordinals) {
      const Buffer memory(runs.size() * sizeof(Stretch));
      const std::span stretches(memory.as<Stretch>(), runs.size());
      for (size_t i = 0; i < runs.size(); ++i) {
        const GranuleView view = view_of(i);
        stretches[i] = {view.ordinals(), column_.FirstRow(runs[i].granule), runs[i].end,
                        view.is_stepped()};
        if (view.is_stepped()) __builtin_prefetch(view.block);
      }
      if (values_.is_dictionary() || values_.is_narrow()) {
        Unpack(stretches, rows.rows().data(), values_.mutable_data<uint32_t>() + size_);
      } else {
        Unpack(stretches, rows.rows().data(), values_.mutable_data<int64_t>() + size_);
      }
      if (column_.nulls == 0) {
        size_ += rows.rows().size();
        return;
      }
    }
    for (size_t i = 0; i < runs.size(); ++i) {
      const GranuleView view = view_of(i);
      const RowSpan some = rows.rows(runs[i]);
      const uint32_t first_row = column_.FirstRow(runs[i].granule);
      if (!column_.ordinals) AddBytes(view, some, first_row);
      if (view.granule.nulls > 0) MarkNulls(view, some, first_row);
      size_ += some.size();
    }
  }

  Vector Finish() {
    if (!column_.ordinals || values_.is_dictionary()) return std::move(values_);
    if (column_.HasPlainIntegers()) values_.set_bounds(form_.bounds);
    return column_.ordinals->Decode(values_);
  }

 private:
  // Strings are copied, since the cache may reuse the block.
  void AddBytes(const GranuleView& view, RowSpan rows, uint32_t first_row) {
    if (view.granule.nulls == view.rows) {
      VisitRepresentation(column_.type, [&]<typename T>(T) {
        std::fill_n(values_.mutable_data<T>() + size_, rows.size(), T{});
      });
      return;
    }
    if (column_.type.representation() == Representation::kInt128) {
      Int128* out = values_.mutable_data<Int128>() + size_;
      for (const uint32_t row : rows) {
        *out++ = LoadUnaligned<Int128>(view.Bytes(row - first_row).data());
      }
      return;
    }
    std::string_view* out = values_.mutable_data<std::string_view>() + size_;
    if (rows.back() - rows.front() >= 2 * rows.size()) {
      for (const uint32_t row : rows) *out++ = arena_->Copy(view.Bytes(row - first_row));
      return;
    }
    const char* begin = view.Bytes(rows.front() - first_row).data();
    const std::string_view last = view.Bytes(rows.back() - first_row);
    const size_t size = last.data() + last.size() - begin;
    const auto* copy = static_cast<char*>(std::memcpy(arena_->Allocate(size), begin, size));
    for (const uint32_t row : rows) {
      const std::string_view value = view.Bytes(row - first_row);
      *out++ = {copy + (value.data() - begin), value.size()};
    }
  }

  void MarkNulls(const GranuleView& view, RowSpan rows, uint32_t first_row) {
    const Buffer scratch(values_.is_dictionary() ? rows.size() : 0);
    uint8_t* nulls =
        values_.is_dictionary() ? scratch.as<uint8_t>() : values_.mutable_nulls() + size_;
    if (view.granule.nulls == view.rows) {
      std::fill_n(nulls, rows.size(), 1);
    } else if (rows.back() - rows.front() == rows.size() - 1) {
      SpreadBits(view.null_bits(), rows.front() - first_row, rows.size(), nulls);
      std::fill_n(nulls + rows.size(), 64, 0);  // For the rows that follow.
    } else {
      GatherBits(view.null_bits(), rows, first_row, nulls);
    }
    if (values_.is_dictionary()) {
      const auto null_code = static_cast<uint32_t>(values_.dictionary()->size() - 1);
      SetCodeOfNulls(nulls, null_code, {values_.mutable_codes() + size_, rows.size()});
    }
  }

  const ColumnDirectory& column_;
  const ReadForm form_;
  Vector values_;
  std::shared_ptr<StringArena> arena_;
  size_t size_ = 0;
};

Status Malformed(const Section& section, uint32_t granule) {
  return section.Damaged(StrCat("granule ", granule, " of a column is malformed"));
}

}  // namespace

ColumnReader::ColumnReader(Section section, ColumnDirectory directory, BlockCache& cache)
    : section_(std::move(section)),
      directory_(std::move(directory)),
      cache_(&cache),
      slots_(std::make_shared<BlockCache::Slots>(directory_.granules.size())) {
  for (size_t i = 0; i < slots_->size(); ++i) {
    if (directory_.granules[i].encoding != GranuleEncoding::kConstant) continue;
    (*slots_)[i].store(kNoBlock.data(), std::memory_order_relaxed);
  }
}

StatusOr<ColumnReader> ColumnReader::Open(const Section& section, ByteReader& root,
                                          BlockCache& cache) {
  ColumnDirectory directory = ColumnDirectory::Read(root);
  if (!root.ok()) return section.Damaged("the directory of a column is malformed");
  return ColumnReader(section, std::move(directory), cache);
}

ColumnReader ColumnReader::Constant(const Value& value, uint32_t rows, uint32_t granule_rows,
                                    BlockCache& cache) {
  std::vector<Value> entries = {value};
  if (!value.is_null()) entries.push_back(Value::Null(value.type()));
  auto dictionary = std::make_shared<const Vector>(Vector::Of(value.type(), entries));
  ColumnDirectory column{.type = value.type(),
                         .rows = rows,
                         .granule_shift = std::countr_zero(granule_rows),
                         .sorted = true,
                         .ordinals = OrdinalMap::ForDictionary(dictionary)};
  for (uint32_t i = 0; column.FirstRow(i) < rows; ++i) {
    column.granules.push_back({.nulls = static_cast<uint16_t>(value.is_null() * column.RowsIn(i))});
  }
  column.blocks.resize(column.granules.size());
  column.sketch.Add(*dictionary);
  column.Summarize();
  return {Section(), std::move(column), cache};
}

StatusOr<const char*> ColumnReader::Admit(const BlockCache::Guard& guard, uint32_t granule,
                                          std::string_view disk) const {
  const size_t bytes =
      ExpandedBytes(directory_.granules[granule], directory_.RowsIn(granule), disk.size());
  const char* block = cache_->Insert(guard, slots_, granule, bytes, [&](char* expanded) {
    return Expand(directory_, granule, disk, expanded);
  });
  if (block == nullptr) return Malformed(section_, granule);
  return block;
}

Status ColumnReader::Prefetch(std::span<const ColumnReaderPtr> columns,
                              std::span<const RowRuns::Run> runs) {
  std::vector<Section::Request> requests;
  std::vector<std::pair<const ColumnReader*, uint32_t>> wanted;
  for (const ColumnReaderPtr& column : columns) {
    // Text could push out of the cache what was just brought in.
    if (column == nullptr || column->HoldsTooMuchFor(runs.size())) continue;
    const BlockCache::Slot* slots = column->slots_->data();
    for (const RowRuns::Run& run : runs) {
      if (slots[run.granule].load(std::memory_order_relaxed) != nullptr) continue;
      requests.push_back({&column->section_, column->directory_.blocks[run.granule]});
      wanted.emplace_back(column.get(), run.granule);
    }
  }
  return Section::ReadEach(requests, [&](size_t request, std::string_view bytes) {
    const auto [column, granule] = wanted[request];
    const BlockCache::Guard guard(*column->cache_);
    return column->Admit(guard, granule, bytes).status();
  });
}

Status ColumnReader::Fetch(const BlockCache::Guard& guard, std::span<const RowRuns::Run> runs,
                           const char** blocks) const {
  std::vector<Section::Request> requests;
  const BlockCache::Slot* slots = slots_->data();
  for (size_t i = 0; i < runs.size(); ++i) {
    blocks[i] = slots[runs[i].granule].load();
    if (blocks[i] == nullptr) requests.push_back({&section_, directory_.blocks[runs[i].granule]});
  }
  if (requests.empty()) return OkStatus();
  size_t next = 0;
  return Section::ReadEach(requests, [&](size_t /*request*/, std::string_view bytes) -> Status {
    while (blocks[next] != nullptr) ++next;
    STARBIT_ASSIGN_OR_RETURN(blocks[next], Admit(guard, runs[next].granule, bytes));
    return OkStatus();
  });
}

bool ColumnReader::HoldsTooMuchFor(size_t granules) const {
  return granules > 1 && granules * directory_.largest_block_bytes > kMaxHeldBytes;
}

StatusOr<Vector> ColumnReader::Read(const RowRuns& rows, ReadForm form) const {
  const std::span<const RowRuns::Run> runs = rows.runs();
  const Buffer scratch(runs.size() * sizeof(char*));
  const auto** blocks = scratch.as<const char*>();
  Gatherer gatherer(directory_, rows.rows().size(), form);
  const auto gather = [&](const RowRuns& some) -> Status {
    const BlockCache::Guard guard(*cache_);
    STARBIT_RETURN_IF_ERROR(Fetch(guard, some.runs(), blocks));
    gatherer.Add(some, [&](size_t i) { return View(some.runs()[i].granule, blocks[i]); });
    return OkStatus();
  };
  if (!HoldsTooMuchFor(runs.size())) {
    STARBIT_RETURN_IF_ERROR(gather(rows));
    return gatherer.Finish();
  }
  const size_t step = std::max<size_t>(kMaxHeldBytes / directory_.largest_block_bytes, 1);
  for (size_t first = 0; first < runs.size(); first += step) {
    const uint32_t begin = runs[first].begin;
    const uint32_t end = runs[std::min(first + step, runs.size()) - 1].end;
    STARBIT_RETURN_IF_ERROR(
        gather({rows.rows().subspan(begin, end - begin), directory_.granule_shift}));
  }
  return gatherer.Finish();
}

StatusOr<Vector> ColumnReader::Read(RowSpan ascending_rows) const {
  return Read(RowRuns(ascending_rows, directory_.granule_shift));
}

StatusOr<Vector> ColumnReader::ReadRange(uint32_t first, uint32_t count) const {
  const Buffer rows(count * sizeof(uint32_t));
  ListRange(first, count, rows.as<uint32_t>());
  return Read(RowSpan(rows.as<uint32_t>(), count));
}

StatusOr<Vector> ColumnReader::ReadSlice(RowSlice slice, const Cancellation& cancellation) const {
  Gatherer gatherer(directory_, slice.size());
  if (slice.size() == 0) return gatherer.Finish();
  const int shift = directory_.granule_shift;
  const Buffer row_memory(directory_.RowsIn(0) * sizeof(uint32_t));
  auto* rows = row_memory.as<uint32_t>();
  uint32_t next = slice.begin >> shift;
  const uint32_t end = ((slice.end - 1) >> shift) + 1;
  const auto gather_next = [&](const char* block) {
    const uint32_t first = std::max(slice.begin, directory_.FirstRow(next));
    const uint32_t count = std::min(slice.end, directory_.FirstRow(next + 1)) - first;
    ListRange(first, count, rows);
    gatherer.Add(RowRuns({rows, count}, shift), [&](size_t) { return View(next, block); });
    ++next;
  };
  const auto has_block = [&](uint32_t granule) {
    return directory_.granules[granule].encoding != GranuleEncoding::kConstant;
  };
  std::vector<Section::Request> requests;
  for (uint32_t granule = next; granule < end; ++granule) {
    if (has_block(granule)) requests.push_back({&section_, directory_.blocks[granule]});
  }
  STARBIT_RETURN_IF_ERROR(Section::ReadEach(requests, [&](size_t, std::string_view disk) {
    while (!has_block(next)) gather_next(kNoBlock.data());
    const Buffer expanded(
        ExpandedBytes(directory_.granules[next], directory_.RowsIn(next), disk.size()));
    if (!Expand(directory_, next, disk, expanded.as<char>())) return Malformed(section_, next);
    gather_next(expanded.as<char>());
    return cancellation.Check();
  }));
  while (next < end) gather_next(kNoBlock.data());
  return gatherer.Finish();
}

size_t ColumnReader::bytes() const {
  return directory_.MemoryBytes() + slots_->size() * sizeof(BlockCache::Slot);
}

size_t ChunkRowsOf(std::span<const ColumnReaderPtr> columns) {
  size_t row_bytes = 0;
  for (const ColumnReaderPtr& column : columns) {
    if (column == nullptr) continue;
    row_bytes += column->directory().largest_block_bytes / column->directory().RowsIn(0);
  }
  return ChunkRowsFor(row_bytes);
}

std::vector<RowSlice> CutIntoSlices(std::span<const ColumnReaderPtr> columns, SliceSize size) {
  uint64_t row_bytes = size.extra_row_bytes;
  for (const ColumnReaderPtr& column : columns) {
    const ColumnDirectory& directory = column->directory();
    row_bytes +=
        size.copies * (directory.ordinals ? directory.RowBytes() : ValueBytes(directory.type));
  }
  const ColumnDirectory& first = columns[0]->directory();
  std::vector<RowSlice> slices;
  uint64_t bytes = 0;
  for (uint32_t granule = 0; granule < first.granules.size(); ++granule) {
    uint64_t own = row_bytes * first.RowsIn(granule);
    for (const ColumnReaderPtr& column : columns) {
      const ColumnDirectory& directory = column->directory();
      if (!directory.ordinals) own += size.copies * directory.blocks[granule].raw_bytes;
    }
    if (slices.empty() || bytes + own > size.bytes) {
      slices.push_back({first.FirstRow(granule), first.FirstRow(granule)});
      bytes = 0;
    }
    slices.back().end += first.RowsIn(granule);
    bytes += own;
  }
  return slices;
}

}  // namespace starbit
