#include "storage/column_directory.h"

#include <array>
#include <bit>
#include <set>

#include "compute/kernels/packed.h"

namespace starbit {
namespace {

void ReadGranule(ByteReader& in, uint32_t position, ColumnDirectory& column) {
  Granule& granule = column.granules.emplace_back();
  const uint32_t rows = column.RowsIn(position);
  granule.encoding = in.Bounded(GranuleEncoding::kFrames);
  granule.nulls = static_cast<uint16_t>(in.Bounded(rows));
  if (column.ordinals) {
    granule.bounds.low = in.SignedVarint();
    granule.bounds.high = static_cast<int64_t>(granule.bounds.low + in.Varint());
    granule.width = static_cast<uint8_t>(PackedWidth(granule.bounds.extent()));
    in.Expect(granule.bounds.low <= granule.bounds.high);
    if (const auto& dictionary = column.ordinals->dictionary()) {
      const auto entries = static_cast<int64_t>(dictionary->size());
      in.Expect(granule.bounds.low >= 0 && granule.bounds.high < entries);
    }
  }
  column.blocks.push_back(BlockRef::Read(in));
  if (granule.encoding == GranuleEncoding::kSteps) {
    in.Expect(granule.nulls == 0 && granule.width <= 32);
  }
  if (granule.encoding == GranuleEncoding::kConstant) {
    in.Expect(granule.width == 0 &&
              (granule.nulls == rows || (granule.nulls == 0 && column.ordinals)));
  } else {
    in.Expect(granule.nulls < rows &&
              column.ordinals.has_value() == (granule.encoding != GranuleEncoding::kBytes));
  }
}

// The least of `values` if `sign` is 1, and the greatest if it is -1.
Value Extreme(const Vector& values, int sign) {
  Value best = Value::Null(values.type());
  for (size_t i = 0; i < values.size(); ++i) {
    if (values.IsNull(i)) continue;
    Value value = values.Get(i);
    if (best.is_null() || sign * CompareValues(value, best) < 0) best = std::move(value);
  }
  return best;
}

}  // namespace

ColumnDirectory ColumnDirectory::Read(ByteReader& in) {
  ColumnDirectory column;
  column.type = in.ReadType();
  column.rows = in.Bounded(kMaxPartRows);
  column.granule_shift = in.Bounded(std::countr_zero(kMaxGranuleRows));
  column.sorted = in.Bounded(true);
  if (in.Bounded(true)) column.ordinals = OrdinalMap::Read(column.type, in);
  for (uint32_t i = 0; in.ok() && column.FirstRow(i) < column.rows; ++i) ReadGranule(in, i, column);
  if (!column.ordinals) {
    in.Expect(ValueBytes(column.type) == 16);
    for (Vector* side : {&column.lows, &column.highs}) {
      *side = in.ReadVector();
      in.Expect(side->type() == column.type && side->size() == column.granules.size());
    }
  }
  column.sketch.registers = in.Fixed<decltype(column.sketch.registers)>();
  column.Summarize();
  return column;
}

void ColumnDirectory::Write(ByteWriter& out) const {
  out.WriteType(type);
  out.Varint(rows);
  out.Varint(granule_shift);
  out.Varint(sorted);
  out.Varint(ordinals.has_value());
  if (ordinals) ordinals->Write(out);
  for (size_t i = 0; i < granules.size(); ++i) {
    out.Varint(static_cast<uint8_t>(granules[i].encoding));
    out.Varint(granules[i].nulls);
    if (ordinals) {
      out.SignedVarint(granules[i].bounds.low);
      out.Varint(granules[i].bounds.extent());
    }
    blocks[i].Write(out);
  }
  if (!ordinals) {
    out.WriteVector(lows);
    out.WriteVector(highs);
  }
  out.Fixed(sketch.registers);
}

void ColumnDirectory::Summarize() {
  nulls = 0;
  const size_t stepped = std::count_if(granules.begin(), granules.end(), [](const Granule& each) {
    return each.encoding == GranuleEncoding::kSteps || each.encoding == GranuleEncoding::kConstant;
  });
  mostly_steps = stepped >= granules.size() - granules.size() / 8;
  for (const Granule& granule : granules) nulls += granule.nulls;
  bounds = BoundsIn(0, static_cast<uint32_t>(granules.size()));
  if (bounds == kNoIntegers) bounds = {0, 0};
  all_block_bytes = largest_block_bytes = 0;
  if (ordinals) return;
  for (const BlockRef& block : blocks) {
    all_block_bytes += block.raw_bytes;
    largest_block_bytes = std::max(largest_block_bytes, block.raw_bytes);
  }
}

size_t ColumnDirectory::RowBytes() const {
  if (ordinals && ordinals->dictionary() != nullptr) return SampleRowBytes(*ordinals->dictionary());
  return ValueBytes(type) + (type.is_string() ? all_block_bytes / std::max(rows, 1U) : 0);
}

IntRange ColumnDirectory::BoundsIn(uint32_t begin, uint32_t end) const {
  IntRange hull = kNoIntegers;
  for (uint32_t i = begin; i < end; ++i) {
    if (granules[i].nulls < RowsIn(i)) hull = hull.Hull(granules[i].bounds);
  }
  return hull;
}

Value ColumnDirectory::Min() const {
  if (nulls == rows) return Value::Null(type);
  return ordinals ? ordinals->ValueOf(bounds.low) : Extreme(lows, 1);
}

Value ColumnDirectory::Max() const {
  if (nulls == rows) return Value::Null(type);
  return ordinals ? ordinals->ValueOf(bounds.high) : Extreme(highs, -1);
}

std::string ColumnDirectory::DescribeEncodings() const {
  constexpr std::array kMaps = {"", "scaled", "", "dictionary"};
  constexpr std::array kEncodings = {"constant", "packed", "runs", "bytes", "runs", "frames"};
  constexpr std::array kCodecs = {"", "lz4", "zstd"};
  std::set<std::string_view> names;
  if (ordinals) names.insert(kMaps[static_cast<size_t>(ordinals->kind())]);
  for (size_t i = 0; i < granules.size(); ++i) {
    names.insert(kEncodings[static_cast<size_t>(granules[i].encoding)]);
    names.insert(kCodecs[static_cast<size_t>(blocks[i].codec)]);
  }
  std::string text;
  for (const std::string_view name : names) text += StrCat(text.empty() ? "" : ", ", name);
  return text;
}

size_t ColumnDirectory::MemoryBytes() const {
  const bool has_dictionary = ordinals && ordinals->dictionary() != nullptr;
  return granules.size() * (sizeof(Granule) + sizeof(BlockRef)) + lows.bytes() + highs.bytes() +
         (has_dictionary ? ordinals->dictionary()->bytes() : 0);
}

}  // namespace starbit
