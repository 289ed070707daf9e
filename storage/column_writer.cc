#include "storage/column_writer.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "compute/hash/key_table.h"
#include "compute/vectors/vector_builder.h"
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

}  // namespace

uint32_t GranuleRowsFor(size_t value_bytes, uint32_t most) {
  while (most > 2 && most * value_bytes > kChunkBytes) most /= 2;
  return most;
}

ColumnWriter::ColumnWriter(Type type, uint32_t granule_rows, SectionData& section,
                           const WorkContext& work)
    : section_(section),
      work_(work),
      column_{.type = type, .granule_shift = std::countr_zero(granule_rows)} {}

Codec ColumnWriter::CodecOr(Codec::Kind usual) const {
  return codec_.kind == Codec::Kind::kDefault ? Codec{usual} : codec_;
}

Status ColumnWriter::WriteOrdinals(const Vector& ordinals) {
  const size_t granule_rows = size_t{1} << column_.granule_shift;
  for (size_t first = 0; first < ordinals.size(); first += granule_rows) {
    const size_t rows = std::min(granule_rows, ordinals.size() - first);
    const std::string block =
        EncodeOrdinals({ordinals.data<int64_t>() + first, rows}, NullsFrom(ordinals, first),
                       column_.granules.emplace_back());
    column_.blocks.push_back(section_.AddBlock(block, CodecOr(Codec::Kind::kNone)));
    STARBIT_RETURN_IF_ERROR(section_.Drain(work_));
  }
  column_.rows += ordinals.size();
  return OkStatus();
}

template <typename T>
Status ColumnWriter::WriteBytes(const Vector& values) {
  const size_t granule_rows = size_t{1} << column_.granule_shift;
  const Type type = column_.type;
  std::vector<std::string_view> pieces;
  for (size_t first = 0; first < values.size(); first += granule_rows) {
    const T* low = nullptr;
    const T* high = nullptr;
    pieces.clear();
    for (size_t row = first; row < std::min(first + granule_rows, values.size()); ++row) {
      const T& value = values.data<T>()[row];
      pieces.push_back(BytesOf(value, values.IsNull(row)));
      if (values.IsNull(row)) continue;
      if (low == nullptr || value < *low) low = &value;
      if (high == nullptr || value > *high) high = &value;
    }
    lows_.push_back(low == nullptr ? Value::Null(type) : Bound(type, *low, false));
    highs_.push_back(high == nullptr ? Value::Null(type) : Bound(type, *high, true));
    const std::string block =
        EncodeBytes(pieces, NullsFrom(values, first), column_.granules.emplace_back());
    if (block.size() > kMaxBlockBytes) {
      return OutOfRange("the strings of ", pieces.size(), " neighbouring rows take over ",
                        FormatBytes(kMaxBlockBytes));
    }
    column_.blocks.push_back(section_.AddBlock(block, CodecOr(Codec::Kind::kLz4)));
    STARBIT_RETURN_IF_ERROR(section_.Drain(work_));
  }
  column_.rows += values.size();
  return OkStatus();
}

Status ColumnWriter::WriteGranules(const Vector& values) {
  if (const auto encoding = OrdinalMap::EncodePiece(values)) {
    column_.ordinals = encoding->map;
    return WriteOrdinals(encoding->ordinals);
  }
  return column_.type.is_string() ? WriteBytes<std::string_view>(values)
                                  : WriteBytes<Int128>(values);
}

Status ColumnWriter::Append(const Vector& values) {
  pending_.push_back(values);
  pending_rows_ += values.size();
  const size_t whole = pending_rows_ >> column_.granule_shift << column_.granule_shift;
  if (whole == 0) return OkStatus();
  const Vector all = Concatenate(column_.type, pending_);
  pending_rows_ -= whole;
  // A copy, or each rest would keep all earlier text alive.
  pending_ = {CopyOf(all.Slice(whole, pending_rows_))};
  return WriteGranules(all.Slice(0, whole));
}

void ColumnWriter::WriteDirectory() {
  if (!column_.ordinals) {
    column_.lows = Vector::Of(column_.type, lows_);
    column_.highs = Vector::Of(column_.type, highs_);
  }
  column_.Write(section_.root);
}

Status ColumnWriter::Finish() {
  STARBIT_RETURN_IF_ERROR(WriteGranules(Concatenate(column_.type, pending_)));
  WriteDirectory();
  return OkStatus();
}

Status WriteColumn(const Vector& values, uint32_t granule_rows, Codec codec, SectionData& section,
                   const WorkContext& work) {
  ColumnWriter writer(values.type(), granule_rows, section, work);
  writer.codec_ = codec;
  ColumnDirectory& column = writer.column_;
  STARBIT_ASSIGN_OR_RETURN(const auto encoding, OrdinalMap::Encode(values, work));
  Vector sketched;
  if (encoding) {
    column.ordinals = encoding->map;
    column.sorted = IsSorted<int64_t>(encoding->ordinals);
    section.blocks.reserve(section.blocks.size() + 3 * values.size());
    STARBIT_RETURN_IF_ERROR(writer.WriteOrdinals(encoding->ordinals));
    column.Summarize();
    const auto& dictionary = encoding->map.dictionary();
    sketched = dictionary != nullptr ? *dictionary : FewerRepeats(*encoding, values, column);
  } else {
    sketched = values.Flatten();
    column.sorted =
        column.type.is_string() ? IsSorted<std::string_view>(sketched) : IsSorted<Int128>(sketched);
    STARBIT_RETURN_IF_ERROR(writer.WriteGranules(sketched));
  }
  STARBIT_RETURN_IF_ERROR(
      ForEachStep({&sketched, 1}, work.cancellation, [&](size_t, std::span<const Vector> step) {
        column.sketch.Add(step[0]);
        return OkStatus();
      }));
  writer.WriteDirectory();
  return OkStatus();
}

}  // namespace starbit
