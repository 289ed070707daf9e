#include "storage/column_writer.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "storage/column_directory.h"
#include "storage/granule_codec.h"

namespace starbit {
namespace {

constexpr size_t kMaxBoundBytes = 48;

template <typename T>
bool IsSorted(const Vector& values) {
  const uint8_t* nulls = values.nulls();
  size_t present = values.size();
  if (nulls != nullptr) {
    if (!std::is_sorted(nulls, nulls + values.size())) return false;
    present = std::find(nulls, nulls + values.size(), 1) - nulls;
  }
  return std::is_sorted(values.data<T>(), values.data<T>() + present);
}

const uint8_t* NullsFrom(const Vector& values, size_t row) {
  return values.nulls() == nullptr ? nullptr : values.nulls() + row;
}

void WriteOrdinalBlocks(const Vector& ordinals, Codec codec, ColumnDirectory& column,
                        std::string& blocks) {
  column.sorted = IsSorted<int64_t>(ordinals);
  blocks.reserve(blocks.size() + size_t{3} * column.rows);
  for (uint32_t i = 0; column.FirstRow(i) < column.rows; ++i) {
    const uint32_t first = column.FirstRow(i);
    const std::string block =
        EncodeOrdinals({ordinals.data<int64_t>() + first, column.RowsIn(i)},
                       NullsFrom(ordinals, first), column.granules.emplace_back());
    column.blocks.push_back(AppendBlock(block, codec, blocks));
  }
}

// The same distinct values. Marking the ordinals that occur is cheaper than hashing every row.
Vector FewerRepeats(const OrdinalMap::Encoding& encoding, const Vector& values,
                    const ColumnDirectory& column) {
  if (column.bounds.extent() >= column.rows / 4 || column.nulls > 0) return values.Flatten();
  std::vector<uint8_t> occurs(column.bounds.extent() + 1);
  uint8_t* __restrict const marks = occurs.data();
  const int64_t low = column.bounds.low;
  for (const int64_t ordinal : std::span(encoding.ordinals.data<int64_t>(), column.rows)) {
    marks[ordinal - low] = 1;
  }
  Vector distinct(TypeId::kBigInt, occurs.size());
  size_t count = 0;
  for (size_t offset = 0; offset < occurs.size(); count += marks[offset++]) {
    distinct.mutable_data<int64_t>()[count] = low + static_cast<int64_t>(offset);
  }
  distinct.Truncate(count);
  return encoding.map.Decode(distinct);
}

Value Bound(Type type, Int128 value, bool /*is_upper*/) { return Value::Of(type, value); }

Value Bound(Type type, std::string_view value, bool is_upper) {
  if (value.size() <= kMaxBoundBytes) return Value::Of(type, value);
  // No UTF-8 text holds the byte 0xFF, so this comes after every string with the prefix.
  return Value::Of(type, StrCat(value.substr(0, kMaxBoundBytes), is_upper ? "\xFF" : ""));
}

std::string_view BytesOf(const Int128& value, bool /*is_null*/) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string_view BytesOf(std::string_view value, bool is_null) { return is_null ? "" : value; }

template <typename T>
Status WriteByteBlocks(const Vector& values, Codec codec, ColumnDirectory& column,
                       std::string& blocks) {
  column.sorted = IsSorted<T>(values);
  std::vector<Value> lows;
  std::vector<Value> highs;
  std::vector<std::string_view> pieces;
  for (uint32_t i = 0; column.FirstRow(i) < column.rows; ++i) {
    const uint32_t first = column.FirstRow(i);
    const T* low = nullptr;
    const T* high = nullptr;
    pieces.clear();
    for (uint32_t row = first; row < first + column.RowsIn(i); ++row) {
      const T& value = values.data<T>()[row];
      pieces.push_back(BytesOf(value, values.IsNull(row)));
      if (values.IsNull(row)) continue;
      if (low == nullptr || value < *low) low = &value;
      if (high == nullptr || value > *high) high = &value;
    }
    lows.push_back(low == nullptr ? Value::Null(column.type) : Bound(column.type, *low, false));
    highs.push_back(high == nullptr ? Value::Null(column.type) : Bound(column.type, *high, true));
    const std::string block =
        EncodeBytes(pieces, NullsFrom(values, first), column.granules.emplace_back());
    if (block.size() > kMaxBlockBytes) {
      return OutOfRange("the strings of ", pieces.size(), " neighbouring rows take over ",
                        FormatBytes(kMaxBlockBytes));
    }
    column.blocks.push_back(AppendBlock(block, codec, blocks));
  }
  column.lows = Vector::Of(column.type, lows);
  column.highs = Vector::Of(column.type, highs);
  return OkStatus();
}

}  // namespace

Status WriteColumn(const Vector& values, uint32_t granule_rows, Codec codec, SectionData& section) {
  ColumnDirectory column{.type = values.type(),
                         .rows = static_cast<uint32_t>(values.size()),
                         .granule_shift = std::countr_zero(granule_rows)};
  const std::optional<OrdinalMap::Encoding> encoding = OrdinalMap::Encode(values);
  if (codec.kind == Codec::Kind::kDefault) {
    codec.kind = encoding ? Codec::Kind::kNone : Codec::Kind::kLz4;
  }
  if (encoding) {
    column.ordinals = encoding->map;
    const auto& dictionary = encoding->map.dictionary();
    WriteOrdinalBlocks(encoding->ordinals, codec, column, section.blocks);
    column.Summarize();
    column.sketch.Add(dictionary != nullptr ? *dictionary
                                            : FewerRepeats(*encoding, values, column));
  } else {
    const Vector flat = values.Flatten();
    column.sketch.Add(flat);
    STARBIT_RETURN_IF_ERROR(
        column.type.id == TypeId::kVarchar
            ? WriteByteBlocks<std::string_view>(flat, codec, column, section.blocks)
            : WriteByteBlocks<Int128>(flat, codec, column, section.blocks));
  }
  column.Write(section.root);
  return OkStatus();
}

}  // namespace starbit
