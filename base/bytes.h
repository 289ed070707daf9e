#pragma once

// The primitives of every file format: little-endian words, varints and length-prefixed strings.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/value.h"
#include "base/vector.h"

namespace starbit {

static_assert(std::endian::native == std::endian::little, "files are read in place");

template <typename T>
T LoadUnaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

class ByteWriter {
 public:
  template <typename T>
  void Fixed(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }
  void Varint(uint64_t value);
  void SignedVarint(int64_t value);
  void String(std::string_view text);
  void Raw(std::string_view bytes) { bytes_.append(bytes); }
  void WriteType(Type type);
  void WriteValue(const Value& value);
  void WriteVector(const Vector& vector);

  const std::string& bytes() const { return bytes_; }
  std::string Finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Reads what a ByteWriter wrote. After bad or missing bytes it returns zeros, so a decoder checks
// ok() once, at its end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T Fixed() {
    const std::string_view bytes = Raw(sizeof(T));
    return bytes.empty() ? T{} : LoadUnaligned<T>(bytes.data());
  }
  uint64_t Varint();
  int64_t SignedVarint();
  // The length of a list whose items take a byte or more each, so it is safe to allocate.
  size_t Count();
  // A varint from 0 to `last`.
  template <typename T>
  T Bounded(T last) {
    const uint64_t value = Varint();
    Expect(value <= static_cast<uint64_t>(last));
    return ok() ? static_cast<T>(value) : T{};
  }
  std::string_view String() { return Raw(Count()); }
  std::string_view Raw(size_t size);
  Type ReadType();
  Value ReadValue();
  // A flat vector that owns its strings.
  Vector ReadVector();

  // Fails the reader unless `condition` holds.
  void Expect(bool condition) {
    if (condition) return;
    ok_ = false;
    rest_ = {};
  }
  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace starbit
