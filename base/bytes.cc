#include "base/bytes.h"

#include <memory>

#include "base/string_arena.h"

namespace starbit {

void ByteWriter::Varint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
  bytes_.push_back(static_cast<char>(value));
}

void ByteWriter::SignedVarint(int64_t value) {
  Varint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
}

void ByteWriter::String(std::string_view text) {
  Varint(text.size());
  Raw(text);
}

void ByteWriter::WriteType(Type type) {
  Varint(static_cast<uint8_t>(type.id));
  if (type.id != TypeId::kDecimal) return;
  Varint(type.precision);
  Varint(type.scale);
}

void ByteWriter::WriteValue(const Value& value) {
  WriteType(value.type());
  Varint(value.is_null());
  if (value.is_null()) return;
  VisitRepresentation(value.type(), [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      String(value.As<T>());
    } else {
      Fixed(value.As<T>());
    }
  });
}

void ByteWriter::WriteVector(const Vector& vector) {
  const Vector flat = vector.Flatten();
  WriteType(flat.type());
  Varint(flat.size());
  Varint(flat.nulls() != nullptr);
  VisitRepresentation(flat.type(), [&]<typename T>(T) {
    for (size_t i = 0; i < flat.size(); ++i) {
      if (flat.nulls() != nullptr) Varint(flat.IsNull(i));
      if (flat.IsNull(i)) continue;
      if constexpr (std::is_same_v<T, std::string_view>) {
        String(flat.data<T>()[i]);
      } else if constexpr (std::is_same_v<T, int64_t>) {
        SignedVarint(flat.data<T>()[i]);
      } else {
        Fixed(flat.data<T>()[i]);
      }
    }
  });
}

uint64_t ByteReader::Varint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  Expect(false);
  return 0;
}

int64_t ByteReader::SignedVarint() {
  const uint64_t folded = Varint();
  return static_cast<int64_t>((folded >> 1) ^ -(folded & 1));
}

size_t ByteReader::Count() {
  const uint64_t count = Varint();
  Expect(count <= rest_.size());
  return ok_ ? count : 0;
}

std::string_view ByteReader::Raw(size_t size) {
  Expect(size <= rest_.size());
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(bytes.size());
  return bytes;
}

Type ByteReader::ReadType() {
  const auto id = static_cast<TypeId>(Bounded(kTypeTraits.size() - 1));
  if (id != TypeId::kDecimal) return id;
  const int precision = Bounded(Type::kMaxPrecision);
  Expect(precision > 0);
  return Type::Decimal(precision, Bounded(precision));
}

Value ByteReader::ReadValue() {
  const Type type = ReadType();
  if (Bounded(true)) return Value::Null(type);
  return VisitRepresentation(type, [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return Value::Of(type, String());
    } else {
      return Value::Of(type, Fixed<T>());
    }
  });
}

Vector ByteReader::ReadVector() {
  const Type type = ReadType();
  Vector vector(type, Count());
  const bool has_nulls = Bounded(true);
  auto arena = std::make_shared<StringArena>();
  VisitRepresentation(type, [&]<typename T>(T) {
    for (size_t i = 0; i < vector.size(); ++i) {
      T& value = vector.mutable_data<T>()[i];
      if (has_nulls && Bounded(true)) {
        vector.mutable_nulls()[i] = 1;
        value = T{};
      } else if constexpr (std::is_same_v<T, std::string_view>) {
        value = arena->Copy(String());
      } else if constexpr (std::is_same_v<T, int64_t>) {
        value = SignedVarint();
      } else {
        value = Fixed<T>();
      }
    }
  });
  if (arena->bytes() > 0) vector.Retain(std::move(arena));
  return vector;
}

}  // namespace starbit
