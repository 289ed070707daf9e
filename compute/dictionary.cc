#include "compute/dictionary.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "compute/kernels/lists.h"
#include "compute/kernels/reals.h"
#include "compute/key_table.h"
#include "compute/sort.h"

namespace starbit {
namespace {

bool IsDouble(Type type) { return type.representation() == Representation::kDouble; }

// Doubles are hashed and sorted by their bits, which tell the zeros apart.
Vector AsKeys(const Vector& flat) {
  if (!IsDouble(flat.type())) return flat;
  Vector bits(TypeId::kBigInt, flat.size());
  std::transform(flat.data<double>(), flat.data<double>() + flat.size(),
                 bits.mutable_data<int64_t>(), OrderedBits);
  bits.ShareNulls(flat);
  return bits;
}

Vector FromKeys(const Vector& keys, Type type) {
  if (!IsDouble(type)) return keys;
  Vector values(type, keys.size());
  FromOrderedBits({keys.data<int64_t>(), keys.size()}, values.mutable_data<double>());
  values.ShareNulls(keys);
  return values;
}

// Gives each row of `codes` the position of its entry in `order`, or the last one, for NULL.
Vector Renumber(const Vector& entries, std::vector<uint32_t> order, RowSpan codes) {
  std::vector<uint32_t> positions(entries.size(), static_cast<uint32_t>(order.size()));
  for (uint32_t i = 0; i < order.size(); ++i) positions[order[i]] = i;
  order.push_back(kNoRow);
  Vector result(AsDictionary(entries.TakeOrNull(order)), codes.size());
  GatherCodes(positions.data(), codes, result.mutable_codes());
  return result;
}

size_t RowsOfPieces(std::span<const Vector> pieces) {
  size_t rows = 0;
  for (const Vector& piece : pieces) rows += piece.size();
  return rows;
}

class Interner {
 public:
  Interner(Type type, size_t rows)
      : type_(type),
        table_({IsDouble(type) ? Type(TypeId::kBigInt) : type}),
        codes_(rows * sizeof(uint32_t)) {}

  void Add(const Vector& piece) {
    uint32_t* codes = codes_.as<uint32_t>() + rows_;
    rows_ += piece.size();
    if (!piece.is_dictionary() || piece.dictionary()->size() > piece.size()) {
      return table_.Insert(std::array{AsKeys(piece.Flatten())}, codes);
    }
    std::vector<uint32_t> ids(piece.dictionary()->size());
    table_.Insert(std::array{AsKeys(*piece.dictionary())}, ids.data());
    GatherCodes(ids.data(), {piece.codes(), piece.size()}, codes);
  }

  size_t rows() const { return rows_; }
  size_t distinct() const { return table_.size(); }

  Vector Finish() const {
    const Vector entries = FromKeys(table_.Keys(0, table_.size())[0], type_);
    std::vector<uint32_t> order;
    for (uint32_t i = 0; i < entries.size(); ++i) {
      if (!entries.IsNull(i)) order.push_back(i);
    }
    return Renumber(entries, std::move(order), {codes_.as<uint32_t>(), rows_});
  }

 private:
  Type type_;
  KeyTable table_;
  Buffer codes_;
  size_t rows_ = 0;
};

}  // namespace

std::shared_ptr<const Vector> AsDictionary(Vector entries) {
  const auto values = static_cast<uint32_t>(entries.size() - 1);
  entries.set_traits({.unique = !IsDouble(entries.type()), .only_null = values});
  if (entries.type().representation() == Representation::kInt64 && values > 0) {
    entries.set_bounds(BoundsOf(std::span(entries.data<int64_t>(), values)));
  }
  return std::make_shared<const Vector>(std::move(entries));
}

Vector Intern(Type type, std::span<const Vector> pieces) {
  Interner interner(type, RowsOfPieces(pieces));
  for (const Vector& piece : pieces) interner.Add(piece);
  return interner.Finish();
}

std::optional<Vector> InternIfRepetitive(Type type, std::span<const Vector> pieces) {
  constexpr size_t kStep = 65536;
  const size_t rows = RowsOfPieces(pieces);
  Interner interner(type, rows);
  for (const Vector& piece : pieces) {
    if (piece.is_dictionary() && piece.dictionary()->size() <= piece.size() / 2) {
      interner.Add(piece);
      continue;
    }
    for (size_t first = 0; first < piece.size(); first += kStep) {
      interner.Add(piece.Slice(first, std::min(kStep, piece.size() - first)));
      // So few repeats in a sample this large mean many millions of values.
      const size_t seen = interner.rows();
      const bool nearly_unique = seen >= kStep && interner.distinct() > seen - seen / 256;
      if (nearly_unique || interner.distinct() > rows / 2) return std::nullopt;
    }
  }
  return interner.Finish();
}

Vector JoinPieces(Type type, std::span<const Vector> pieces) {
  const bool coded = std::all_of(pieces.begin(), pieces.end(),
                                 [](const Vector& piece) { return piece.is_dictionary(); });
  return coded && type.id == TypeId::kVarchar ? Intern(type, pieces) : Concatenate(type, pieces);
}

void SortCodes(const Vector& dictionary, std::vector<uint32_t>& codes) {
  std::vector<uint32_t> order = SortRows(std::array{AsKeys(dictionary.Take(codes))});
  for (uint32_t& position : order) position = codes[position];
  codes = std::move(order);
}

Vector SortDictionary(const Vector& interned) {
  const Vector& entries = *interned.dictionary();
  const RowSpan codes(interned.codes(), interned.size());
  std::vector<uint8_t> is_used(entries.size());
  for (const uint32_t code : codes) is_used[code] = 1;
  std::vector<uint32_t> used;
  for (uint32_t i = 0; i + 1 < entries.size(); ++i) {
    if (is_used[i] != 0) used.push_back(i);
  }
  SortCodes(entries, used);
  return Renumber(entries, std::move(used), codes);
}

}  // namespace starbit
