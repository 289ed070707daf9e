#include "compute/aggregate/key_packer.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "compute/aggregate/accumulator.h"

namespace starbit {
namespace {

// GroupCache serves up to so many combinations from an array, which is faster still.
constexpr double kMostCachedCombinations = 1 << 19;
// A range is at least 2^6 times that of the sample, and takes what else its word has left.
constexpr int kMarginBits = 6;
constexpr int kMostSampledBits = 48;

struct SampledRange {
  uint64_t middle = 0;
  uint64_t extent = 0;
};

SampledRange RangeOfSample(const Vector& integers) {
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();
  ForEachPresentRow(integers, [&, values = integers.data<int64_t>()](size_t row) {
    min = std::min(min, values[row]);
    max = std::max(max, values[row]);
  });
  if (min > max) return {};
  const uint64_t extent = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  return {static_cast<uint64_t>(min) + extent / 2, extent};
}

bool IsFlatInteger(const Vector& key) {
  return !key.is_dictionary() && key.type().representation() == Representation::kInt64;
}

}  // namespace

std::unique_ptr<KeyPacker> KeyPacker::For(std::span<const Vector> sample, const WorkContext& work) {
  if (sample.empty() || (sample.size() == 1 && !sample[0].is_dictionary())) return nullptr;
  std::vector<SampledRange> ranges(sample.size());
  double combinations = 1;
  for (size_t i = 0; i < sample.size(); ++i) {
    if (IsFlatInteger(sample[i])) {
      ranges[i] = RangeOfSample(sample[i]);
      combinations *= static_cast<double>(ranges[i].extent) + 1;
    } else {
      combinations *= sample[i].is_dictionary()
                          ? static_cast<double>(sample[i].dictionary()->size())
                          : 2 * kMostCachedCombinations;
    }
  }
  if (combinations <= kMostCachedCombinations) return nullptr;

  auto packer = std::make_unique<KeyPacker>();
  for (size_t i = 0; i < sample.size(); ++i) {
    Field& field = packer->fields_.emplace_back();
    field.type = sample[i].type();
    const auto range_bits = static_cast<int>(std::bit_width(ranges[i].extent));
    if (IsFlatInteger(sample[i]) && range_bits <= kMostSampledBits) {
      field.bits = range_bits + kMarginBits;
      field.base = ranges[i].middle;
    } else if (sample[i].is_dictionary()) {
      field.dictionary = ReferenceDictionary::Of(sample[i].dictionary(), work);
      if (field.dictionary == nullptr) continue;
      field.bits = static_cast<int>(std::bit_width(field.dictionary->entries()->size()));
    }
  }
  return packer->PlaceFields() ? std::move(packer) : nullptr;
}

bool KeyPacker::PlaceFields() {
  std::vector<int> spare_bits;
  for (Field& field : fields_) {
    if (field.bits == 0) continue;
    while (field.column < spare_bits.size() && spare_bits[field.column] < field.bits)
      ++field.column;
    if (field.column == spare_bits.size()) spare_bits.push_back(64);
    spare_bits[field.column] -= field.bits;
  }
  word_count_ = spare_bits.size();
  for (size_t word = 0; word < word_count_; ++word) WidenRanges(word, spare_bits[word]);

  types_.assign(word_count_, TypeId::kBigInt);
  std::vector<int> used_bits(word_count_);
  bool has_codes = false;
  for (Field& field : fields_) {
    has_codes |= field.dictionary != nullptr;
    if (field.bits == 0) {
      field.column = types_.size();
      types_.push_back(field.type);
    } else {
      field.shift = std::exchange(used_bits[field.column], used_bits[field.column] + field.bits);
      field.base -= field.mask() / 2;
    }
  }
  return has_codes || types_.size() < fields_.size();
}

// The narrowest first, since a key that the rows are sorted by shows the least of its range.
void KeyPacker::WidenRanges(size_t word, int spare_bits) {
  for (; spare_bits > 0; --spare_bits) {
    Field* narrowest = nullptr;
    for (Field& field : fields_) {
      if (field.bits == 0 || field.column != word || field.dictionary != nullptr) continue;
      if (narrowest == nullptr || field.bits < narrowest->bits) narrowest = &field;
    }
    if (narrowest != nullptr) ++narrowest->bits;
  }
}

Chunk KeyPacker::Pack(size_t worker, const Chunk& rows, std::vector<uint8_t>& misfits) {
  Chunk packed{.rows = rows.rows};
  packed.columns.reserve(rows.columns.size());
  while (packed.columns.size() < word_count_) {
    packed.columns.push_back(Vector::Repeat(Value::BigInt(0), rows.rows));
  }
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    if (i >= fields_.size() || fields_[i].bits == 0) {
      packed.columns.push_back(rows.columns[i]);
      continue;
    }
    auto* words = packed.columns[fields_[i].column].mutable_data<uint64_t>();
    if (fields_[i].dictionary != nullptr) {
      PackCodes(worker, fields_[i], rows.columns[i], words, misfits);
    } else {
      PackOffsets(fields_[i], rows.columns[i].Flatten(), words, misfits);
    }
  }
  return packed;
}

void KeyPacker::PackCodes(size_t worker, const Field& field, const Vector& key,
                          uint64_t* __restrict words, std::vector<uint8_t>& misfits) {
  const size_t rows = key.size();
  const Buffer scratch(rows * sizeof(uint32_t));
  const uint32_t* codes = field.dictionary->CodesOf(worker, key, scratch.as<uint32_t>());
  const int shift = field.shift;
  uint32_t all_bits = 0;  // No code has the highest.
  for (size_t row = 0; row < rows; ++row) {
    words[row] |= uint64_t{codes[row]} << shift;
    all_bits |= codes[row];
  }
  if (all_bits != kNoRow) return;
  misfits.resize(rows);
  for (size_t row = 0; row < rows; ++row) misfits[row] |= codes[row] == kNoRow;
}

void KeyPacker::PackOffsets(const Field& field, const Vector& key, uint64_t* __restrict words,
                            std::vector<uint8_t>& misfits) {
  const size_t rows = key.size();
  const auto* values = key.data<uint64_t>();
  const uint8_t* nulls = key.nulls();
  const uint64_t mask = field.mask();
  const uint64_t base = field.base;
  const int shift = field.shift;
  bool any_misfit = false;
  for (size_t row = 0; row < rows; ++row) {
    const bool is_null = nulls != nullptr && nulls[row] != 0;
    const uint64_t offset = values[row] - base;
    words[row] |= (is_null ? mask : offset) << shift;
    any_misfit |= !is_null && offset >= mask;
  }
  if (!any_misfit) return;
  misfits.resize(rows);
  ForEachPresentRow(key, [&](size_t row) { misfits[row] |= values[row] - base >= mask; });
}

Chunk KeyPacker::Unpack(const Chunk& rows) const {
  const size_t size = rows.rows;
  Chunk unpacked{.rows = size};
  for (const Field& field : fields_) {
    const Vector& packed = rows.columns[field.column];
    if (field.bits == 0) {
      unpacked.columns.push_back(packed);
      continue;
    }
    const uint64_t mask = field.mask();
    const auto code = [words = packed.data<uint64_t>(), shift = field.shift, mask](size_t row) {
      return words[row] >> shift & mask;
    };
    if (field.dictionary != nullptr) {
      uint32_t* codes =
          unpacked.columns.emplace_back(field.dictionary->entries(), size).mutable_codes();
      for (size_t row = 0; row < size; ++row) codes[row] = static_cast<uint32_t>(code(row));
      continue;
    }
    Vector& key = unpacked.columns.emplace_back(field.type, size);
    auto* values = key.mutable_data<uint64_t>();
    for (size_t row = 0; row < size; ++row) {
      values[row] = code(row) == mask ? 0 : code(row) + field.base;
      if (code(row) == mask) key.mutable_nulls()[row] = 1;
    }
  }
  unpacked.columns.insert(unpacked.columns.end(), rows.columns.begin() + std::ssize(types_),
                          rows.columns.end());
  return unpacked;
}

}  // namespace starbit
