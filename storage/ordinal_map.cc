#include "storage/ordinal_map.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "compute/kernels/reals.h"
#include "compute/vectors/dictionary.h"

namespace starbit {
namespace {

constexpr int kMaxExponent = 15;
constexpr double kMaxScaled = 1e15;

double Unscale(int64_t ordinal, double factor, bool is_float) {
  const double value = static_cast<double>(ordinal) / factor;
  return is_float ? static_cast<float>(value) : value;
}

int32_t FlipNegative(int32_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<int32_t>::max() : bits;
}

int64_t OrderedFloatBits(double value) {
  const float narrow =
      std::isnan(value) ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(value);
  return FlipNegative(std::bit_cast<int32_t>(narrow));
}

// Fills `ordinals` and returns true if every value is a whole multiple of 10^-exponent.
bool TryScale(const Vector& values, int exponent, int64_t* ordinals) {
  const auto factor = static_cast<double>(PowerOfTen(exponent));
  const bool is_float = values.type().id == TypeId::kFloat;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values.IsNull(i) ? 0 : values.data<double>()[i];
    const double scaled = value * factor;
    if (!(std::abs(scaled) < kMaxScaled)) return false;
    ordinals[i] = static_cast<int64_t>(scaled + std::copysign(0.5, scaled));
    const double restored = Unscale(ordinals[i], factor, is_float);
    if (std::bit_cast<uint64_t>(restored) != std::bit_cast<uint64_t>(value)) return false;
  }
  return true;
}

}  // namespace

std::optional<OrdinalMap::Encoding> OrdinalMap::EncodePiece(const Vector& values) {
  const Type type = values.type();
  const Vector flat = values.Flatten();
  if (type.representation() == Representation::kInt64)
    return Encoding{{type, Kind::kInteger}, flat};
  if (type.representation() != Representation::kDouble) return std::nullopt;
  Vector ordinals(TypeId::kBigInt, flat.size());
  ordinals.ShareNulls(flat);
  std::transform(flat.data<double>(), flat.data<double>() + flat.size(),
                 ordinals.mutable_data<int64_t>(),
                 type.id == TypeId::kFloat ? OrderedFloatBits : OrderedBits);
  return Encoding{{type, Kind::kFloatBits}, std::move(ordinals)};
}

StatusOr<std::optional<OrdinalMap::Encoding>> OrdinalMap::Encode(const Vector& values,
                                                                 const WorkContext& work) {
  const Type type = values.type();
  const Representation representation = type.representation();
  if (representation == Representation::kInt64) return EncodePiece(values);
  if (representation == Representation::kDouble) return EncodeDoubles(values.Flatten());

  if (representation == Representation::kInt128) {
    const Vector flat = values.Flatten();
    Vector ordinals(TypeId::kBigInt, flat.size());
    for (size_t i = 0; i < flat.size(); ++i) {
      const Int128 value = flat.data<Int128>()[i];
      if (value != static_cast<int64_t>(value) && !flat.IsNull(i)) return std::nullopt;
      ordinals.mutable_data<int64_t>()[i] = static_cast<int64_t>(value);
    }
    ordinals.ShareNulls(flat);
    return Encoding{{type, Kind::kInteger}, std::move(ordinals)};
  }

  STARBIT_ASSIGN_OR_RETURN(const auto interned,
                           InternIfRepetitive(type, {&values, 1}, work.cancellation));
  if (!interned) return std::nullopt;
  STARBIT_ASSIGN_OR_RETURN(const Vector coded, SortDictionary(*interned, work));
  const auto null_code = static_cast<uint32_t>(coded.dictionary()->size() - 1);
  Vector ordinals(TypeId::kBigInt, coded.size());
  std::copy_n(coded.codes(), coded.size(), ordinals.mutable_data<int64_t>());
  const RowSpan codes(coded.codes(), coded.size());
  if (std::count(codes.begin(), codes.end(), null_code) > 0) {
    std::transform(codes.begin(), codes.end(), ordinals.mutable_nulls(),
                   [=](uint32_t code) { return code == null_code; });
  }
  return Encoding{ForDictionary(coded.dictionary()), std::move(ordinals)};
}

OrdinalMap::Encoding OrdinalMap::EncodeDoubles(const Vector& values) {
  Vector ordinals(TypeId::kBigInt, values.size());
  ordinals.ShareNulls(values);
  auto* out = ordinals.mutable_data<int64_t>();
  for (int exponent = 0; exponent <= kMaxExponent; ++exponent) {
    if (TryScale(values, exponent, out)) {
      return {{values.type(), Kind::kScaled, exponent}, std::move(ordinals)};
    }
  }
  return *EncodePiece(values);
}

OrdinalMap OrdinalMap::ForDictionary(std::shared_ptr<const Vector> dictionary) {
  OrdinalMap map(dictionary->type(), Kind::kDictionary);
  map.dictionary_ = std::move(dictionary);
  return map;
}

OrdinalMap OrdinalMap::Read(Type type, ByteReader& in) {
  OrdinalMap map(type, in.Bounded(Kind::kDictionary));
  if (map.kind_ == Kind::kScaled) map.exponent_ = in.Bounded(kMaxExponent);
  if (map.kind_ == Kind::kDictionary) {
    Vector entries = in.ReadVector();
    in.Expect(entries.type() == type && entries.size() > 0 && entries.IsNull(entries.size() - 1));
    map.dictionary_ = in.ok() ? AsDictionary(std::move(entries)) : std::make_shared<const Vector>();
  } else {
    in.Expect(!type.is_string() && type.is_floating() == (map.kind_ != Kind::kInteger));
  }
  return map;
}

void OrdinalMap::Write(ByteWriter& out) const {
  out.Varint(static_cast<uint8_t>(kind_));
  if (kind_ == Kind::kScaled) out.Varint(exponent_);
  if (kind_ == Kind::kDictionary) out.WriteVector(*dictionary_);
}

double OrdinalMap::DoubleOf(int64_t ordinal) const {
  const bool is_float = type_.id == TypeId::kFloat;
  if (kind_ == Kind::kScaled) {
    return Unscale(ordinal, static_cast<double>(PowerOfTen(exponent_)), is_float);
  }
  if (!is_float) return FromOrderedBits(ordinal);
  return std::bit_cast<float>(FlipNegative(static_cast<int32_t>(ordinal)));
}

Value OrdinalMap::ValueOf(int64_t ordinal) const {
  if (kind_ == Kind::kDictionary) return dictionary_->Get(ordinal);
  return kind_ == Kind::kInteger ? Value::Of(type_, ordinal) : Value::Of(type_, DoubleOf(ordinal));
}

Vector OrdinalMap::Decode(const Vector& ordinals) const {
  if (type_.representation() == Representation::kInt64) return ordinals.Retyped(type_);
  Vector values(type_, ordinals.size());
  values.ShareNulls(ordinals);
  const auto* first = ordinals.data<int64_t>();
  const auto* last = first + ordinals.size();
  if (kind_ == Kind::kInteger) {
    std::copy(first, last, values.mutable_data<Int128>());
  } else if (kind_ == Kind::kScaled && type_.id == TypeId::kDouble) {
    DivideToReals({first, last}, static_cast<double>(PowerOfTen(exponent_)),
                  values.mutable_data<double>());
  } else if (kind_ == Kind::kScaled) {
    const auto factor = static_cast<double>(PowerOfTen(exponent_));
    std::transform(first, last, values.mutable_data<double>(),
                   [=](int64_t ordinal) { return Unscale(ordinal, factor, /*is_float=*/true); });
  } else if (type_.id == TypeId::kDouble) {
    FromOrderedBits({first, last}, values.mutable_data<double>());
  } else {
    std::transform(first, last, values.mutable_data<double>(),
                   [this](int64_t ordinal) { return DoubleOf(ordinal); });
  }
  return values;
}

// From bounds.low to one past bounds.high.
Int128 OrdinalMap::FirstOrdinalAfter(const Cut& cut, IntRange bounds) const {
  Int128 low = bounds.low;
  Int128 high = Int128{bounds.high} + 1;
  if (kind_ == Kind::kInteger)
    return std::clamp(std::min(cut.value.As<Int128>(), high) + cut.after, low, high);
  if (kind_ == Kind::kDictionary) {
    return std::clamp<Int128>(CountBefore(*dictionary_, dictionary_->size() - 1, cut), low, high);
  }
  while (low < high) {
    const auto middle = static_cast<int64_t>(low + (high - low) / 2);
    if (CompareScalars(DoubleOf(middle), cut.value.As<double>()) < int{cut.after}) {
      low = Int128{middle} + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

IntSet OrdinalMap::Translate(const ValueSet& values, IntRange bounds) const {
  std::vector<IntRange> ranges;
  values.ForEachRange([&](const Cut* begin, const Cut* end) {
    const Int128 low = begin == nullptr ? bounds.low : FirstOrdinalAfter(*begin, bounds);
    const Int128 high = end == nullptr ? bounds.high : FirstOrdinalAfter(*end, bounds) - 1;
    if (low <= high) ranges.push_back({static_cast<int64_t>(low), static_cast<int64_t>(high)});
  });
  return IntSet(ranges);
}

}  // namespace starbit
