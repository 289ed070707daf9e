#include "storage/granule_codec.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"
#include "storage/frames.h"

namespace starbit {
namespace {

// A lookup in steps passes over those before it.
constexpr size_t kMaxSteps = 96;

size_t NullBytes(const Granule& granule, size_t rows) {
  return granule.nulls == 0 ? 0 : 8 * WordsFor(rows);
}

uint16_t CountNulls(const uint8_t* nulls, size_t rows) {
  return nulls == nullptr ? 0 : static_cast<uint16_t>(std::count(nulls, nulls + rows, 1));
}

void WritePacked(std::span<const int64_t> values, int64_t base, int width, ByteWriter& out) {
  const size_t size = PackedBytes(values.size(), width);
  const Buffer packed(size);
  Pack(values, base, width, packed.as<char>());
  out.Raw({packed.as<char>(), size});
}

void WriteNulls(const uint8_t* nulls, size_t rows, const Granule& granule, ByteWriter& out) {
  for (size_t first = 0; granule.nulls > 0 && first < rows; first += 64) {
    uint64_t word = 0;
    for (size_t i = first; i < std::min(rows, first + 64); ++i) {
      word |= uint64_t{nulls[i]} << (i - first);
    }
    out.Fixed(word);
  }
}

// Lengths, of runs or strings, are packed above their own minimum.
void WriteLengths(std::span<const int64_t> lengths, ByteWriter& out) {
  const auto [least, most] = std::minmax_element(lengths.begin(), lengths.end());
  const int width = PackedWidth(*most - *least);
  out.Varint(*least);
  out.Varint(width);
  WritePacked(lengths, *least, width, out);
}

Packed ReadLengths(size_t count, ByteReader& in) {
  const int64_t least = in.Bounded(kMaxBlockBytes);
  const int width = in.Bounded(32);
  return {in.Raw(PackedBytes(count, width)).data(), width, least};
}

void WriteRuns(std::span<const int64_t> ordinals, const Granule& granule, ByteWriter& out) {
  const Buffer scratch(2 * ordinals.size_bytes());
  auto* values = scratch.as<int64_t>();
  auto* lengths = values + ordinals.size();
  size_t last = 0;
  values[0] = ordinals[0];
  for (size_t i = 1; i < ordinals.size(); ++i) {
    lengths[last] = static_cast<int64_t>(i);
    last += ordinals[i] != ordinals[i - 1];
    values[last] = ordinals[i];
  }
  lengths[last] = std::ssize(ordinals);
  std::adjacent_difference(lengths, lengths + last + 1, lengths);
  out.Varint(last + 1);
  WriteLengths({lengths, last + 1}, out);
  WritePacked({values, last + 1}, granule.bounds.low, granule.width, out);
}

// Calls `visit(first row, length, offset)` for each run, which lies within the granule.
template <typename Visitor>
void ReadRuns(const GranuleView& view, size_t max_runs, ByteReader& in, Visitor visit) {
  const size_t runs = in.Bounded(max_runs);
  const Packed lengths = ReadLengths(runs, in);
  const int width = view.granule.width;
  const Packed offsets{in.Raw(PackedBytes(runs, width)).data(), width, 0};
  if (!in.ok()) return;
  size_t row = 0;
  for (size_t run = 0; run < runs; ++run) {
    const size_t length = lengths[run];
    if (length > view.rows - row) break;
    visit(row, length, offsets[run]);
    row += length;
  }
  in.Expect(row == view.rows);
}

// A multiplication repeats a narrow offset as often as one store can take.
void ExpandNarrowRuns(const GranuleView& view, ByteReader& in, char* expanded) {
  const size_t width = view.granule.width;
  const size_t most = 56 / width;
  uint64_t ones = 0;
  for (size_t i = 0; i < most; ++i) ones |= uint64_t{1} << (i * width);
  const Buffer scratch(PackedBytes(view.rows, view.granule.width));
  char* next = scratch.as<char>();
  uint64_t word = 0;
  size_t filled = 0;
  ReadRuns(view, view.rows, in, [&](size_t /*row*/, size_t length, uint64_t offset) {
    for (size_t count = 0; length > 0; length -= count) {
      count = std::min(length, most);
      word |= (offset * ones & ((uint64_t{1} << (count * width)) - 1)) << filled;
      filled += count * width;
      std::memcpy(next, &word, sizeof(word));
      next += filled / 8;
      word >>= filled / 8 * 8;
      filled %= 8;
    }
  });
  std::memcpy(next, &word, sizeof(word));
  if (in.ok())
    std::memcpy(expanded, scratch.as<char>(), PackedBytes(view.rows, view.granule.width));
}

void ExpandRuns(const GranuleView& view, ByteReader& in, char* expanded) {
  constexpr int kMostNarrowBits = 7;
  if (view.granule.width > 0 && view.granule.width <= kMostNarrowBits)
    return ExpandNarrowRuns(view, in, expanded);
  const Buffer scratch(sizeof(int64_t) * view.rows);
  auto* offsets = scratch.as<int64_t>();
  ReadRuns(view, view.rows, in, [&](size_t row, size_t length, int64_t offset) {
    // Short runs are common, and writing eight values in any case saves them a branch.
    std::fill_n(offsets + row, 8, offset);
    if (length > 8) std::fill_n(offsets + row, length, offset);
  });
  if (in.ok()) Pack({offsets, view.rows}, 0, view.granule.width, expanded);
}

void ExpandSteps(const GranuleView& view, ByteReader& in, char* expanded) {
  auto* step = reinterpret_cast<Step*>(expanded);
  ReadRuns(view, ExpandedBytes(view.granule, view.rows, in.rest().size()) / sizeof(Step), in,
           [&](size_t row, size_t length, uint64_t offset) {
             in.Expect(offset <= view.granule.bounds.extent());
             *step++ = {static_cast<uint32_t>(row + length), static_cast<uint32_t>(offset)};
           });
}

void ExpandBytes(const ColumnDirectory& column, const GranuleView& view, ByteReader& in,
                 char* expanded) {
  const Packed lengths = ReadLengths(view.rows, in);
  const size_t null_bytes = NullBytes(view.granule, view.rows);
  in.Expect(in.rest().size() >= null_bytes);
  if (!in.ok()) return;
  // The NULL bits and the bytes are copied as they are.
  const size_t start = view.null_bits() - expanded;
  const std::string_view rest = in.Raw(in.rest().size());
  std::memcpy(expanded + start, rest.data(), rest.size());
  uint64_t at = start + null_bytes;
  auto* starts = reinterpret_cast<uint32_t*>(expanded);
  for (uint32_t row = 0; row < view.rows; at += lengths[row++]) starts[row] = at;
  starts[view.rows] = at;
  in.Expect(at == start + rest.size());
  if (column.type.is_string()) return;
  in.Expect(column.type.representation() == Representation::kInt128 && lengths.width == 0 &&
            lengths.base == sizeof(Int128));
}

bool StaysInBounds(const GranuleView& view) {
  const Buffer scratch(sizeof(uint32_t) * view.rows);
  auto* offsets = scratch.as<uint32_t>();
  Unpack({view.block, view.granule.width, 0}, view.rows, offsets);
  uint32_t most = 0;
  for (uint32_t row = 0; row < view.rows; ++row) most = std::max(most, offsets[row]);
  return most <= view.granule.bounds.extent();
}

}  // namespace

std::string EncodeOrdinals(std::span<const int64_t> ordinals, const uint8_t* nulls,
                           Granule& granule) {
  const size_t rows = ordinals.size();
  granule.nulls = CountNulls(nulls, rows);
  if (granule.nulls == rows) return {};
  Buffer filled;
  if (granule.nulls > 0) {
    // A NULL repeats its neighbour, so that it widens nothing and breaks no run.
    filled = Buffer(ordinals.size_bytes());
    int64_t last = ordinals[std::find(nulls, nulls + rows, 0) - nulls];
    for (size_t i = 0; i < rows; ++i) {
      filled.as<int64_t>()[i] = last = nulls[i] != 0 ? last : ordinals[i];
    }
    ordinals = {filled.as<int64_t>(), rows};
  }

  const IntRange bounds = BoundsOf(ordinals);
  const size_t runs = CountRuns(ordinals);
  granule.bounds = bounds;
  granule.width = static_cast<uint8_t>(PackedWidth(bounds.extent()));
  if (granule.width == 0 && granule.nulls == 0) return {};

  // Runs cost time to expand, so they must halve the size.
  const size_t run_bits = runs * (granule.width + std::bit_width(2 * rows / runs));
  ByteWriter out;
  if (2 * run_bits <= rows * granule.width) {
    const bool has_steps = runs <= kMaxSteps && granule.nulls == 0 && granule.width <= 32;
    granule.encoding = has_steps ? GranuleEncoding::kSteps : GranuleEncoding::kRuns;
    WriteRuns(ordinals, granule, out);
  } else if (WriteFrames(ordinals, granule, out)) {
    granule.encoding = GranuleEncoding::kFrames;
  } else {
    granule.encoding = GranuleEncoding::kPacked;
    WritePacked(ordinals, bounds.low, granule.width, out);
  }
  WriteNulls(nulls, rows, granule, out);
  return out.Finish();
}

std::string EncodeBytes(std::span<const std::string_view> values, const uint8_t* nulls,
                        Granule& granule) {
  granule.nulls = CountNulls(nulls, values.size());
  if (granule.nulls == values.size()) return {};
  granule.encoding = GranuleEncoding::kBytes;
  std::vector<int64_t> lengths(values.size());
  for (size_t i = 0; i < values.size(); ++i) lengths[i] = static_cast<int64_t>(values[i].size());
  ByteWriter out;
  WriteLengths(lengths, out);
  WriteNulls(nulls, values.size(), granule, out);
  for (const std::string_view value : values) out.Raw(value);
  return out.Finish();
}

size_t ExpandedBytes(const Granule& granule, uint32_t rows, size_t disk_bytes) {
  if (granule.encoding == GranuleEncoding::kBytes) return size_t{4} * (rows + 1) + disk_bytes;
  if (granule.encoding == GranuleEncoding::kSteps) {
    return std::min(kMaxSteps, 8 * disk_bytes / std::max<size_t>(granule.width, 1)) * sizeof(Step);
  }
  return PackedBytes(rows, granule.width) + NullBytes(granule, rows);
}

bool Expand(const ColumnDirectory& column, uint32_t granule, std::string_view disk,
            char* expanded) {
  const GranuleView view{column.granules[granule], column.RowsIn(granule), expanded};
  ByteReader in(disk);
  if (view.granule.encoding == GranuleEncoding::kBytes) {
    ExpandBytes(column, view, in, expanded);
    return in.ok();
  }
  if (view.is_stepped()) {
    ExpandSteps(view, in, expanded);
    return in.ok() && in.rest().empty();
  }
  if (view.granule.encoding == GranuleEncoding::kRuns) ExpandRuns(view, in, expanded);
  if (view.granule.encoding == GranuleEncoding::kFrames)
    ExpandFrames(view.granule, view.rows, in, expanded);
  const bool is_copied = view.granule.encoding == GranuleEncoding::kPacked;
  const size_t done = is_copied ? 0 : PackedBytes(view.rows, view.granule.width);
  if (!in.ok() || done + in.rest().size() != ExpandedBytes(view.granule, view.rows, 0)) {
    return false;
  }
  std::copy(in.rest().begin(), in.rest().end(), expanded + done);
  // Codes index the dictionary unchecked from here on.
  return column.ordinals->dictionary() == nullptr || StaysInBounds(view);
}

}  // namespace starbit
