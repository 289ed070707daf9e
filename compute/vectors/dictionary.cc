#include "compute/vectors/dictionary.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include "compute/hash/hash_slots.h"
#include "compute/kernels/lists.h"
#include "compute/kernels/reals.h"
#include "compute/sort/sorted_runs.h"

namespace starbit {
namespace {

constexpr Type kWideBits = Type::Decimal(Type::kMaxPrecision, 0);

bool IsDouble(Type type) { return type.representation() == Representation::kDouble; }

// Values are hashed and sorted by their bits, which tell equal ones apart.
Type KeyTypeOf(Type type) {
  if (EqualsAreIdentical(type)) return type;
  return IsDouble(type) ? TypeId::kBigInt : kWideBits;
}

Vector AsKeys(const Vector& flat) {
  if (EqualsAreIdentical(flat.type())) return flat;
  if (!IsDouble(flat.type())) return flat.Retyped(kWideBits);
  Vector bits(TypeId::kBigInt, flat.size());
  std::transform(flat.data<double>(), flat.data<double>() + flat.size(),
                 bits.mutable_data<int64_t>(), OrderedBits);
  bits.ShareNulls(flat);
  return bits;
}

Vector FromKeys(const Vector& keys, Type type) {
  if (!IsDouble(type)) return keys.Retyped(type);
  Vector values(type, keys.size());
  FromOrderedBits({keys.data<int64_t>(), keys.size()}, values.mutable_data<double>());
  values.ShareNulls(keys);
  return values;
}

size_t RowsOfPieces(std::span<const Vector> pieces) {
  size_t rows = 0;
  for (const Vector& piece : pieces) rows += piece.size();
  return rows;
}

}  // namespace

GrowingDictionary::GrowingDictionary(Type type)
    : type_(type), table_({KeyTypeOf(type)}), doubles_(type) {}

Status GrowingDictionary::Reserve(size_t values, const Cancellation& cancellation) {
  return table_.Reserve(values + 1, cancellation);
}

size_t GrowingDictionary::BytesFor(size_t values, size_t value_bytes) {
  return HashSlots::BytesFor(values + 1) + values * (value_bytes + 1);
}

void GrowingDictionary::AddNull() {
  uint32_t code = 0;
  if (size() == 0) table_.Insert(std::array{AsKeys(Vector::Repeat(Value::Null(type_), 1))}, &code);
}

Status GrowingDictionary::Add(const Vector& values, uint32_t* codes,
                              const Cancellation& cancellation) {
  AddNull();
  if (values.is_dictionary() && values.dictionary()->size() <= values.size()) {
    std::vector<uint32_t> of_entries(values.dictionary()->size());
    STARBIT_RETURN_IF_ERROR(Add(*values.dictionary(), of_entries.data(), cancellation));
    GatherCodes(of_entries.data(), {values.codes(), values.size()}, codes);
    return OkStatus();
  }
  return ForEachStep({&values, 1}, cancellation, [&](size_t first, std::span<const Vector> step) {
    table_.Insert(std::array{AsKeys(step[0].Flatten())}, codes + first);
    return OkStatus();
  });
}

const std::shared_ptr<const Vector>& GrowingDictionary::Entries() {
  AddNull();
  const size_t known = entries_ == nullptr ? 0 : entries_->size();
  if (known == size()) return entries_;
  Vector entries = table_.Keys(0, size())[0];
  if (IsDouble(type_)) {
    std::vector<uint32_t> rows(size() - known);
    std::iota(rows.begin(), rows.end(), 0);
    doubles_.Append(FromKeys(entries.Slice(known, rows.size()), type_), rows);
    entries = doubles_.vector();
  } else if (!EqualsAreIdentical(type_)) {
    entries = FromKeys(entries, type_);
  } else if (type_.representation() == Representation::kInt64 && size() > 1) {
    const IntRange added =
        BoundsOf(std::span(entries.data<int64_t>(), size()).subspan(std::max<size_t>(known, 1)));
    entries.set_bounds(known > 1 ? entries_->bounds()->Hull(added) : added);
  }
  entries.set_traits({.unique = EqualsAreIdentical(type_), .only_null = kNullCode});
  return entries_ = std::make_shared<const Vector>(std::move(entries));
}

std::shared_ptr<const Vector> AsDictionary(Vector entries) {
  const auto values = static_cast<uint32_t>(entries.size() - 1);
  entries.set_traits({.unique = EqualsAreIdentical(entries.type()), .only_null = values});
  if (entries.type().representation() == Representation::kInt64 && values > 0) {
    entries.set_bounds(BoundsOf(std::span(entries.data<int64_t>(), values)));
  }
  return std::make_shared<const Vector>(std::move(entries));
}

StatusOr<Vector> Intern(Type type, std::span<const Vector> pieces,
                        const Cancellation& cancellation) {
  GrowingDictionary dictionary(type);
  Vector coded(dictionary.Entries(), RowsOfPieces(pieces));
  uint32_t* codes = coded.mutable_codes();
  for (const Vector& piece : pieces) {
    STARBIT_RETURN_IF_ERROR(dictionary.Add(piece, codes, cancellation));
    codes += piece.size();
  }
  return coded.WithDictionary(dictionary.Entries());
}

StatusOr<std::optional<Vector>> InternIfRepetitive(Type type, std::span<const Vector> pieces,
                                                   const Cancellation& cancellation) {
  // So few repeats in a sample this large mean many millions of values.
  constexpr size_t kSampleRows = 65536;
  const size_t rows = RowsOfPieces(pieces);
  GrowingDictionary dictionary(type);
  Vector coded(dictionary.Entries(), rows);
  size_t seen = 0;
  const auto add = [&](const Vector& values) {
    return dictionary.Add(values, coded.mutable_codes() + std::exchange(seen, seen + values.size()),
                          cancellation);
  };
  const auto is_too_large = [&] {
    return dictionary.bytes() > kMaxLongTextDictionaryBytes &&
           dictionary.bytes() > kLongTextBytes * dictionary.size();
  };
  for (const Vector& piece : pieces) {
    if (piece.is_dictionary() && piece.dictionary()->size() <= piece.size() / 2) {
      STARBIT_RETURN_IF_ERROR(add(piece));
      if (is_too_large()) return std::nullopt;
      continue;
    }
    const size_t step = std::min(kSampleRows, 2 * kChunkBytes / SampleRowBytes(piece) + 1);
    for (size_t first = 0; first < piece.size(); first += step) {
      STARBIT_RETURN_IF_ERROR(add(piece.Slice(first, std::min(step, piece.size() - first))));
      const size_t distinct = dictionary.size() - 1;
      const bool nearly_unique = seen >= kSampleRows && distinct > seen - seen / 256;
      if (nearly_unique || distinct > rows / 2 || is_too_large()) return std::nullopt;
    }
  }
  return coded.WithDictionary(dictionary.Entries());
}

Status SortCodes(const Vector& dictionary, std::vector<uint32_t>& codes, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(std::vector<uint32_t> order,
                           SortRowsInSteps(std::array{AsKeys(dictionary.Take(codes))}, work));
  for (uint32_t& position : order) position = codes[position];
  codes = std::move(order);
  return OkStatus();
}

StatusOr<Vector> SortDictionary(const Vector& interned, const WorkContext& work) {
  const Vector& entries = *interned.dictionary();
  const RowSpan codes(interned.codes(), interned.size());
  std::vector<uint8_t> is_used(entries.size());
  for (const uint32_t code : codes) is_used[code] = 1;
  std::vector<uint32_t> used;
  for (uint32_t i = 0; i < entries.size(); ++i) {
    if (is_used[i] != 0 && !entries.IsNull(i)) used.push_back(i);
  }
  STARBIT_RETURN_IF_ERROR(SortCodes(entries, used, work));
  std::vector<uint32_t> positions(entries.size(), static_cast<uint32_t>(used.size()));
  for (uint32_t i = 0; i < used.size(); ++i) positions[used[i]] = i;
  used.push_back(kNoRow);
  Vector result(AsDictionary(entries.TakeOrNull(used)), codes.size());
  GatherCodes(positions.data(), codes, result.mutable_codes());
  return result;
}

}  // namespace starbit
