// Writes a column of a part in some encoding, changes bytes of it, and reads it in every way. The
// first bytes of the input choose the column, and each three after them are a place and a new byte.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "storage/column_reader.h"
#include "storage/column_writer.h"
#include "storage/local/local_files.h"

// Takes the place of the library's function. With real checksums no change would reach a decoder.
extern "C" uint64_t XXH3_64bits(const void* /*bytes*/, size_t /*size*/) { return 0; }

namespace starbit {
namespace {

constexpr uint32_t kRows = 150;
constexpr uint32_t kGranuleRows = 64;
constexpr std::array<Type, 5> kTypes = {TypeId::kBigInt, TypeId::kDouble, TypeId::kVarchar,
                                        Type::Decimal(38, 2), TypeId::kDate};

// `shape` sets the length of runs, the number of distinct values, and whether there are NULLs.
Vector MakeColumn(Type type, uint8_t shape) {
  std::vector<Value> values;
  for (uint32_t row = 0; row < kRows; ++row) {
    const int64_t number =
        (row >> (shape & 7)) * int64_t{7919} % (int64_t{1} << ((shape >> 3 & 7) * 3));
    if ((shape & 64) != 0 && row % 5 == 0) {
      values.push_back(Value::Null(type));
    } else if (type.id == TypeId::kVarchar) {
      values.push_back(Value::Varchar(StrCat("value ", number)));
    } else if (type.is_floating()) {
      values.push_back(Value::Of(type, static_cast<double>(number) / ((shape & 128) != 0 ? 3 : 4)));
    } else {
      values.push_back(Value::Of(type, number));
    }
  }
  return Vector::Of(type, values);
}

void TouchValues(const StatusOr<Vector>& values) {
  for (size_t row = 0; values.ok() && row < values->size(); ++row) values->Get(row);
}

void ReadChangedColumn(std::string_view input) {
  ByteReader in(input);
  const Type type = kTypes[in.Fixed<uint8_t>() % kTypes.size()];
  const Vector values = MakeColumn(type, in.Fixed<uint8_t>());
  const Codec codec{static_cast<Codec::Kind>(in.Fixed<uint8_t>() % 4)};
  SectionData data;
  STARBIT_ASSERT(WriteColumn(values, kGranuleRows, codec, data, WorkContext()).ok());
  const BlockRef root = AppendBlock(data.root.bytes(), {Codec::Kind::kNone}, data.blocks);
  std::string& bytes = data.blocks;
  while (in.rest().size() >= 3) {
    const size_t from_end = in.Fixed<uint16_t>() % bytes.size();
    bytes[bytes.size() - 1 - from_end] = in.Fixed<char>();
  }

  static LocalFiles store("fuzz", {});
  const FileRef file{.bytes = bytes.size(), .contents = std::make_shared<std::string>(bytes)};
  const Section section(&store, file, 0, root);
  static BlockCache cache(uint64_t{4} << 20);
  ByteReader directory(std::string_view(bytes).substr(root.offset));
  const StatusOr<ColumnReader> column = ColumnReader::Open(section, directory, cache);
  // A part's reader makes the same comparison, with the manifest.
  if (!column.ok() || column->directory().rows != kRows) return;
  TouchValues(column->ReadAll());
  TouchValues(column->ReadRange(kGranuleRows - 3, kGranuleRows));
  TouchValues(column->Read(std::array<uint32_t, 4>{0, 5, 70, kRows - 1}));
}

}  // namespace
}  // namespace starbit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  starbit::ReadChangedColumn({reinterpret_cast<const char*>(data), size});
  return 0;
}
