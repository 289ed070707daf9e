// Digests, hashes, random values, and the spellings of bytes as text.

#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "compute/functions/map_rows.h"
#include "compute/text/text.h"

namespace starbit {
namespace {

// For a function of the bytes of a VARCHAR or a BLOB.
template <auto kRow, TypeId kResult>
constexpr Function OfBytes(std::string_view name, std::array<std::string_view, 3> aliases = {}) {
  Function function = RowByRow<kRow, kResult, TypeId::kVarchar>(name, aliases);
  function.bind = [](Arguments& args) -> StatusOr<Type> {
    if (args.type(0).id == TypeId::kBlob) return Type(kResult);
    return Signature<kResult, TypeId::kVarchar>(args);
  };
  return function;
}

template <typename Context, size_t kBytes, auto kStart, auto kAdd, auto kFinish>
void AppendDigest(std::string_view bytes, std::string& out) {
  Context context;
  std::array<uint8_t, kBytes> digest;
  kStart(&context);
  kAdd(&context, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  kFinish(digest.data(), &context);
  out = absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), kBytes});
}

size_t CountBytes(std::string_view bytes) { return bytes.size(); }
std::string_view SameBytes(std::string_view bytes) { return bytes; }

StatusOr<std::string_view> DecodeUtf8(std::string_view bytes) {
  if (IsValidUtf8(bytes)) return bytes;
  return InvalidArgument("decode was given a BLOB that is not valid UTF-8");
}

Status AppendHexOfBytes(std::string_view bytes, std::string& out) {
  STARBIT_RETURN_IF_ERROR(CheckTextBytes(2 * bytes.size()));
  out = absl::AsciiStrToUpper(absl::BytesToHexString(ToAbsl(bytes)));
  return OkStatus();
}

void AppendHexOfWide(Int128 number, std::string& out) {
  const auto high = static_cast<uint64_t>(number >> 64);
  const auto low = static_cast<uint64_t>(number);
  out =
      absl::AsciiStrToUpper(high == 0 ? StrCat(absl::Hex(low))
                                      : StrCat(absl::Hex(high), absl::Hex(low, absl::kZeroPad16)));
}

void AppendHexOfInteger(int64_t number, std::string& out) {
  AppendHexOfWide(static_cast<uint64_t>(number), out);
}

StatusOr<Type> BindHex(Arguments& args) {
  const Type type = args.type(0);
  const bool is_whole = type.is_integer() || (type.id == TypeId::kDecimal && type.scale == 0);
  if (is_whole || type.id == TypeId::kBlob) return Type(TypeId::kVarchar);
  return Signature<TypeId::kVarchar, TypeId::kVarchar>(args);
}

Status Hex(Operands args, Vector& result) {
  if (args[0].type().is_string()) return MapRows<AppendHexOfBytes>(args, result);
  const bool is_wide = args[0].type().representation() == Representation::kInt128;
  return (is_wide ? MapRows<AppendHexOfWide> : MapRows<AppendHexOfInteger>)(args, result);
}

Status AppendBytesOfHex(std::string_view digits, std::string& out) {
  if (!std::ranges::all_of(digits, absl::ascii_isxdigit))
    return InvalidArgument(QuoteString(digits), " is not hexadecimal");
  std::string escaped;
  for (size_t end = 2 - digits.size() % 2; end <= digits.size(); end += 2)
    escaped.append({'\\', 'x', end < 2 ? '0' : digits[end - 2], digits[end - 1]});
  out.resize(escaped.size() / 4);
  ParseBlob(escaped, out.data());
  return OkStatus();
}

Status AppendBase64(std::string_view bytes, std::string& out) {
  STARBIT_RETURN_IF_ERROR(CheckTextBytes(bytes.size() / 3 * 4));
  out = absl::Base64Escape(ToAbsl(bytes));
  return OkStatus();
}

Status AppendBytesOfBase64(std::string_view text, std::string& out) {
  if (absl::Base64Unescape(ToAbsl(text), &out)) return OkStatus();
  return InvalidArgument(QuoteString(text), " is not base64");
}

// People store these, so they must never change. Integers of all types hash alike.
Status HashValues(Operands args, Vector& result) {
  auto* hashes = result.mutable_data<Int128>();
  std::fill_n(hashes, result.size(), 0);
  for (const Operand& arg : args) {
    VisitRepresentation(arg.type(), [&]<typename T>(T) {
      const OperandReader<T> values(arg);
      for (size_t row = 0; row < result.size(); ++row) {
        const auto seed = static_cast<uint64_t>(hashes[row]);
        if (arg.IsNull(row)) {
          hashes[row] = ~XXH3_64bits_withSeed("", 0, seed);
        } else if constexpr (std::is_same_v<T, std::string_view>) {
          hashes[row] = XXH3_64bits_withSeed(values[row].data(), values[row].size(), seed);
        } else {
          using Wide = std::conditional_t<std::is_integral_v<T>, Int128, double>;
          const Wide value = values[row] + Wide{};  // Adding turns -0 into 0.
          hashes[row] = XXH3_64bits_withSeed(&value, sizeof(value), seed);
        }
      }
    });
  }
  return OkStatus();
}

XXH128_hash_t RandomBits(int64_t draw, int64_t seed_low, int64_t seed_high) {
  const std::array words = {draw, seed_low, seed_high};
  return XXH3_128bits(words.data(), sizeof(words));
}

double RandomFraction(int64_t draw, int64_t seed_low, int64_t seed_high) {
  return static_cast<double>(RandomBits(draw, seed_low, seed_high).low64 >> 11) * 0x1p-53;
}

// Version 4, variant 1.
Int128 RandomUuid(int64_t draw, int64_t seed_low, int64_t seed_high) {
  const XXH128_hash_t bits = RandomBits(draw, seed_low, seed_high);
  const uint64_t high = (bits.high64 & ~uint64_t{0xF000}) | 0x4000;
  const uint64_t low = bits.low64 >> 2 | uint64_t{1} << 63;
  return static_cast<Int128>(UInt128{high} << 64 | low);
}

constexpr auto kByteFunctions = [] {
  using enum TypeId;
  return std::to_array<Function>({
      OfBytes<AppendDigest<MD5_CTX, MD5_DIGEST_LENGTH, MD5Init, MD5Update, MD5Final>, kVarchar>(
          "md5"),
      OfBytes<AppendDigest<SHA1_CTX, SHA1_DIGEST_LENGTH, SHA1Init, SHA1Update, SHA1Final>,
              kVarchar>("sha1"),
      OfBytes<AppendDigest<SHA2_CTX, SHA256_DIGEST_LENGTH, SHA256Init, SHA256Update, SHA256Final>,
              kVarchar>("sha256"),
      OfBytes<CountBytes, kBigInt>("strlen", {"octet_length"}),
      OfBytes<AppendBase64, kVarchar>("to_base64", {"base64"}),
      RowByRow<AppendBytesOfBase64, kBlob, kVarchar>("from_base64"),
      {"hex", 1, 1, BindHex, Hex, AlwaysCanFail, false, Notation::kFunction, {"to_hex"}},
      RowByRow<AppendBytesOfHex, kBlob, kVarchar>("unhex", {"from_hex"}),
      RowByRow<SameBytes, kBlob, kVarchar>("encode"),
      RowByRow<DecodeUtf8, kVarchar, kBlob>("decode"),
      {"hash", 1, Function::kAnyCount,
       [](Arguments& /*args*/) -> StatusOr<Type> { return Type(kUBigInt); }, HashValues, nullptr,
       /*sees_nulls=*/true},
      RowByRow<RandomFraction, kDouble, kBigInt, kBigInt, kBigInt>(kRandomFunction),
      RowByRow<RandomUuid, kUuid, kBigInt, kBigInt, kBigInt>(kUuidFunction),
  });
}();

}  // namespace

std::span<const Function> ByteFunctions() { return kByteFunctions; }

}  // namespace starbit
