#include "formats/arrow/arrow_type.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "base/bytes.h"

namespace starbit {
namespace {

struct KnownFormat {
  std::string_view format;  // One that ends in ':' may be followed by a time zone.
  ArrowType type;
};

// The first format of each SQL type is the one that is exported.
constexpr auto kKnownFormats = std::to_array<KnownFormat>({
    {"n", {ArrowLayout::kNull, TypeId::kNull}},
    {"b", {ArrowLayout::kBits, TypeId::kBoolean}},
    {"c", {ArrowLayout::kInt8, TypeId::kTinyInt}},
    {"s", {ArrowLayout::kInt16, TypeId::kSmallInt}},
    {"i", {ArrowLayout::kInt32, TypeId::kInteger}},
    {"l", {ArrowLayout::kInt64, TypeId::kBigInt}},
    {"C", {ArrowLayout::kUInt8, TypeId::kUTinyInt}},
    {"S", {ArrowLayout::kUInt16, TypeId::kUSmallInt}},
    {"I", {ArrowLayout::kUInt32, TypeId::kUInteger}},
    {"L", {ArrowLayout::kUInt64, TypeId::kUBigInt}},
    {"f", {ArrowLayout::kFloat, TypeId::kFloat}},
    {"e", {ArrowLayout::kHalf, TypeId::kFloat}},
    {"g", {ArrowLayout::kDouble, TypeId::kDouble}},
    {"u", {ArrowLayout::kString, TypeId::kVarchar}},
    {"z", {ArrowLayout::kString, TypeId::kVarchar}},
    {"U", {ArrowLayout::kLargeString, TypeId::kVarchar}},
    {"Z", {ArrowLayout::kLargeString, TypeId::kVarchar}},
    {"vu", {ArrowLayout::kStringView, TypeId::kVarchar}},
    {"vz", {ArrowLayout::kStringView, TypeId::kVarchar}},
    {"tdD", {ArrowLayout::kInt32, TypeId::kDate}},
    {"tdm", {ArrowLayout::kInt64, TypeId::kDate, 1, 86'400'000}},
    {"tsu:", {ArrowLayout::kInt64, TypeId::kTimestamp}},
    {"tss:", {ArrowLayout::kInt64, TypeId::kTimestamp, 1'000'000}},
    {"tsm:", {ArrowLayout::kInt64, TypeId::kTimestamp, 1000}},
    {"tsn:", {ArrowLayout::kInt64, TypeId::kTimestamp, 1, 1000}},
    {"ttu", {ArrowLayout::kInt64, TypeId::kTime}},
    {"tts", {ArrowLayout::kInt32, TypeId::kTime, 1'000'000}},
    {"ttm", {ArrowLayout::kInt32, TypeId::kTime, 1000}},
    {"ttn", {ArrowLayout::kInt64, TypeId::kTime, 1, 1000}},
    {"tin", {ArrowLayout::kMonthDayNano, TypeId::kInterval, 1, 1000}},
    {"tDs", {ArrowLayout::kInt64, TypeId::kInterval, 1'000'000}},
    {"tDm", {ArrowLayout::kInt64, TypeId::kInterval, 1000}},
    {"tDu", {ArrowLayout::kInt64, TypeId::kInterval}},
    {"tDn", {ArrowLayout::kInt64, TypeId::kInterval, 1, 1000}},
    {"+s", {ArrowLayout::kStruct, TypeId::kJson}},
    {"+l", {ArrowLayout::kList, TypeId::kJson}},
    {"+L", {ArrowLayout::kLargeList, TypeId::kJson}},
    {"+m", {ArrowLayout::kMap, TypeId::kJson}},
});

// `parameters` is "precision,scale" or "precision,scale,bits".
std::optional<ArrowType> ParseDecimalFormat(std::string_view parameters) {
  std::vector<int> numbers;
  for (const absl::string_view text : absl::StrSplit(ToAbsl(parameters), ',')) {
    if (!absl::SimpleAtoi(text, &numbers.emplace_back())) return std::nullopt;
  }
  if (numbers.size() == 2) numbers.push_back(128);
  if (numbers.size() != 3) return std::nullopt;
  // A wider type is read as long as its values fit. One that would leave them hardly any whole
  // digits, as BigQuery's does, gives up some of its scale.
  constexpr int kReducedScale = 18;
  constexpr int kLargestKeptScale = 28;
  const bool is_reduced = numbers[0] > Type::kMaxPrecision && numbers[1] > kLargestKeptScale;
  const int scale = is_reduced ? kReducedScale : numbers[1];
  if (numbers[0] < 1 || scale < 0 || scale > Type::kMaxPrecision) return std::nullopt;
  const Type type = Type::Decimal(std::clamp(numbers[0], scale, Type::kMaxPrecision), scale);
  switch (numbers[2]) {
    case 32:
      return ArrowType{ArrowLayout::kInt32, type};
    case 64:
      return ArrowType{ArrowLayout::kInt64, type};
    case 128:
      return ArrowType{ArrowLayout::kInt128, type};
    case 256:
      return ArrowType{
          .layout = ArrowLayout::kInt256, .type = type, .dropped_digits = numbers[1] - scale};
    default:
      return std::nullopt;
  }
}

std::string KindOfFormat(std::string_view format) {
  if (format == "+r") return "a run-end encoded column";
  if (format.starts_with("+u")) return "a union";
  if (format.starts_with("+v")) return "a list view";
  if (format.starts_with("ti")) return "an interval of only months, or of days and milliseconds";
  if (format.starts_with("d:")) return "a decimal of that scale";
  return "the unknown Arrow type " + QuoteString(format);
}

StatusOr<ArrowType> ParseArrowFormat(const char* text) {
  const std::string_view format = text == nullptr ? "" : text;
  for (const KnownFormat& known : kKnownFormats) {
    if (known.format.ends_with(':') ? format.starts_with(known.format) : format == known.format) {
      ArrowType type = known.type;
      if (format.size() > known.format.size()) type.other_reading = TypeId::kTimestampTz;
      if (known.format.find_first_of("zZ") != std::string_view::npos)
        type.other_reading = TypeId::kBlob;
      return type;
    }
  }
  if (uint32_t width = 0;
      format.starts_with("w:") && absl::SimpleAtoi(ToAbsl(format.substr(2)), &width) && width > 0) {
    return ArrowType{.layout = ArrowLayout::kFixedBytes,
                     .type = TypeId::kBlob,
                     .other_reading = width == sizeof(Int128) ? TypeId::kUuid : TypeId::kNull,
                     .width = width};
  }
  if (uint32_t width = 0;
      format.starts_with("+w:") && absl::SimpleAtoi(ToAbsl(format.substr(3)), &width))
    return ArrowType{.layout = ArrowLayout::kFixedList, .type = TypeId::kJson, .width = width};
  if (format.starts_with("d:")) {
    if (const std::optional<ArrowType> type = ParseDecimalFormat(format.substr(2))) return *type;
  }
  return InvalidArgument(KindOfFormat(format), " is not supported");
}

// Metadata is a count of pairs, and then each key and value after its length.
std::string_view ExtensionNameOf(const ArrowSchema& schema) {
  const char* at = schema.metadata;
  if (at == nullptr) return "";
  const auto take_count = [&] {
    return std::max(LoadUnaligned<int32_t>(std::exchange(at, at + sizeof(int32_t))), 0);
  };
  const auto take_text = [&] {
    const size_t size = take_count();
    return std::string_view(std::exchange(at, at + size), size);
  };
  for (int32_t pairs = take_count(); pairs > 0; --pairs) {
    const std::string_view key = take_text();
    const std::string_view value = take_text();
    if (key == "ARROW:extension:name") return value;
  }
  return "";
}

// An extension type is read as the type that stores it, unless that means nothing by itself.
StatusOr<ArrowType> ParseStoredType(const ArrowSchema& schema) {
  STARBIT_ASSIGN_OR_RETURN(ArrowType type, ParseArrowFormat(schema.format));
  if (ExtensionNameOf(schema) == "arrow.uuid" && type.other_reading == TypeId::kUuid)
    type.type = TypeId::kUuid;
  if (ExtensionNameOf(schema) == "pandas.period") {
    return InvalidArgument(
        "a pandas period is not supported; convert it with .dt.to_timestamp() or .astype(str)");
  }
  return type;
}

StatusOr<ArrowType> ParseArrowType(const ArrowSchema& schema) {
  STARBIT_ASSIGN_OR_RETURN(const ArrowType own, ParseStoredType(schema));
  if (schema.dictionary == nullptr) return own;
  if (!own.type.is_integer() || schema.dictionary->dictionary != nullptr) {
    return InvalidArgument("an Arrow dictionary must have integer indices and plain values");
  }
  STARBIT_ASSIGN_OR_RETURN(ArrowType values, ParseStoredType(*schema.dictionary));
  if (values.layout >= ArrowLayout::kStruct)
    return InvalidArgument("a dictionary of nested values is not supported");
  values.indices = own.layout;
  return values;
}

ArrowField ParseWithin(const ArrowSchema& schema, size_t depth) {
  constexpr size_t kMaxDepth = 64;
  ArrowField field{schema.name == nullptr ? "" : schema.name, {.type = TypeId::kVarchar}};
  const StatusOr<ArrowType> type = depth < kMaxDepth
                                       ? ParseArrowType(schema)
                                       : InvalidArgument("it nests over ", kMaxDepth, " deep");
  field.refusal = MessageOf(type.status());
  if (!type.ok()) return field;
  field.type = *type;
  // Within JSON there is no column whose type could say that they are not text.
  if (depth > 0 && type->other_reading == TypeId::kBlob) field.type.type = TypeId::kBlob;
  for (int64_t i = 0; i < schema.n_children && type->layout >= ArrowLayout::kStruct; ++i) {
    const ArrowField& child =
        field.children.emplace_back(ParseWithin(*schema.children[i], depth + 1));
    if (!child.refusal.empty()) field.refusal = child.refusal;
  }
  return field;
}

}  // namespace

void ArrowField::RoundNanoseconds() {
  type.rounds = type.type.id != TypeId::kDate;
  for (ArrowField& child : children) child.RoundNanoseconds();
}

ArrowField ParseArrowField(const ArrowSchema& schema) { return ParseWithin(schema, 0); }

std::string ArrowFormatOf(Type type) {
  if (type.id == TypeId::kDecimal) return StrCat("d:", int{type.precision}, ",", int{type.scale});
  if (type.id == TypeId::kTimestampTz) return "tsu:UTC";
  if (type.id == TypeId::kUuid) return "w:16";
  if (type.is_string()) return type.id == TypeId::kBlob ? "z" : "u";
  for (const KnownFormat& known : kKnownFormats) {
    if (known.type.type == type) return std::string(known.format);
  }
  STARBIT_UNREACHABLE();
}

std::string ArrowMetadataOf(Type type) {
  if (type.id != TypeId::kUuid && type.id != TypeId::kJson) return "";
  ByteWriter out;
  out.Fixed<int32_t>(2);
  for (const std::string_view text :
       {"ARROW:extension:name", type.id == TypeId::kUuid ? "arrow.uuid" : "arrow.json",
        "ARROW:extension:metadata", ""}) {
    out.Fixed(static_cast<int32_t>(text.size()));
    out.Raw(text);
  }
  return out.Finish();
}

}  // namespace starbit
