#include "compute/text/json.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <unordered_map>

#include <absl/functional/function_ref.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "base/cancellation.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"

namespace starbit {
namespace {

namespace dom = simdjson::dom;

// The result is valid until this thread's next call with the same `slot`.
simdjson::simdjson_result<dom::element> ParseJson(std::string_view text, size_t slot = 0) {
  thread_local std::array<dom::parser, 2> parsers;
  dom::parser& parser = parsers[slot];
  thread_local std::string padded;
  padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  return parser.parse(padded.data(), text.size(), /*realloc_if_needed=*/false);
}

StatusOr<dom::element> ReadJson(std::string_view text, size_t slot = 0) {
  dom::element element;
  const simdjson::error_code error = ParseJson(text, slot).get(element);
  if (error == simdjson::SUCCESS) return element;
  const std::string_view shown = text.substr(0, PrefixBytes(text, 80));
  return InvalidArgument(
      QuoteString(shown), shown.size() < text.size() ? "..." : "", " is not valid JSON: ",
      error == simdjson::NUMBER_ERROR ? "a number is malformed, or is an integer of over 64 bits"
                                      : simdjson::error_message(error));
}

// Takes `.key`, `."key"` or `[position]` from the start of `text`.
bool TakeJsonStep(std::string_view& text, JsonPath& path) {
  const bool is_key = text[0] == '.';
  const bool is_quoted = text.starts_with(".\"");
  if (!is_key && text[0] != '[') return false;
  text.remove_prefix(is_quoted ? 2 : 1);
  const bool is_closed = is_quoted || !is_key;
  const size_t end = text.find_first_of(is_quoted ? "\"" : is_key ? ".[" : "]");
  if (is_closed && end == std::string_view::npos) return false;
  std::string_view step = text.substr(0, end);
  text.remove_prefix(step.size() + (is_closed ? 1 : 0));
  if (is_key) {
    path.steps.emplace_back(std::string(step));
    return is_quoted || (!step.empty() && step != "*");
  }
  if (step.starts_with("#-")) step.remove_prefix(1);
  int64_t position = INT64_MAX;  // `#` alone is the place after the last.
  if (step != "#" && !absl::SimpleAtoi(ToAbsl(step), &position)) return false;
  path.steps.emplace_back(position);
  return true;
}

// The library's own count stops at 2^24.
size_t CountElements(dom::array array) {
  constexpr size_t kMostCounted = 0xFFFFFF;
  size_t count = array.size();
  if (count < kMostCounted) return count;
  count = 0;
  for (auto element = array.begin(); element != array.end(); ++element) ++count;
  return count;
}

bool StepInto(dom::element& element, const std::variant<std::string, int64_t>& step,
              bool is_pointer) {
  const auto* key = std::get_if<std::string>(&step);
  if (key != nullptr && element.is_object()) return element[*key].get(element) == simdjson::SUCCESS;
  int64_t position = key == nullptr ? std::get<int64_t>(step) : 0;
  if (key != nullptr && !(is_pointer && absl::SimpleAtoi(*key, &position) && position >= 0))
    return false;
  dom::array array;
  if (element.get(array) != simdjson::SUCCESS) return false;
  if (position < 0) position += static_cast<int64_t>(CountElements(array));
  return position >= 0 && array.at(position).get(element) == simdjson::SUCCESS;
}

JsonValue Describe(dom::element element) {
  using enum JsonValue::Kind;
  if (element.is_array()) return {kArray, CountElements(element.get_array().value_unsafe())};
  if (element.is_object()) return {kObject};
  if (element.is_string()) return {kString};
  if (element.is_uint64()) return {kUBigInt};
  if (element.is_int64()) return {kBigInt};
  if (element.is_number()) return {kDouble};
  return {element.is_bool() ? kBoolean : kNull};
}

// `test` gets each member of an object or element of an array.
bool AnyChild(dom::element parent, absl::FunctionRef<bool(dom::element)> test) {
  if (parent.is_array()) {
    for (const dom::element child : dom::array(parent.get_array().value_unsafe())) {
      if (test(child)) return true;
    }
  } else if (parent.is_object()) {
    for (const auto member : dom::object(parent.get_object().value_unsafe())) {
      if (test(member.value)) return true;
    }
  }
  return false;
}

// An array or object may have more than `part` does.
bool Covers(dom::element whole, dom::element part) {
  if (whole.type() != part.type()) return false;
  if (part.is_array()) {
    return !AnyChild(part, [&](dom::element wanted) {
      return !CancellationScope::Check().ok() ||
             !AnyChild(whole, [&](dom::element own) { return Covers(own, wanted); });
    });
  }
  if (!part.is_object()) return simdjson::minify(whole) == simdjson::minify(part);
  for (const auto [key, wanted] : dom::object(part.get_object().value_unsafe())) {
    dom::element own;
    if (whole[key].get(own) != simdjson::SUCCESS || !Covers(own, wanted)) return false;
  }
  return true;
}

bool HoldsAtAnyDepth(dom::element whole, dom::element part) {
  return Covers(whole, part) ||
         AnyChild(whole, [&](dom::element child) { return HoldsAtAnyDepth(child, part); });
}

void AppendPatched(std::optional<dom::element> target, dom::element patch, std::string& out) {
  if (!patch.is_object()) {
    out += simdjson::minify(patch);
    return;
  }
  struct Member {
    std::string_view key;
    std::optional<dom::element> old, change;
  };
  std::vector<Member> members;
  std::unordered_map<std::string_view, size_t> positions;
  const auto note = [&](dom::element object, std::optional<dom::element> Member::*side) {
    for (const auto [key, value] : dom::object(object.get_object().value_unsafe())) {
      const auto [position, is_new] = positions.try_emplace(key, members.size());
      if (is_new) members.push_back({key});
      members[position->second].*side = value;
    }
  };
  if (target && target->is_object()) note(*target, &Member::old);
  note(patch, &Member::change);
  out += '{';
  for (const auto& [key, old, change] : members) {
    if (change && change->is_null()) continue;
    if (out.back() != '{') out += ',';
    AppendJsonString(key, out);
    out += ':';
    if (change) {
      AppendPatched(old, *change, out);
    } else {
      out += simdjson::minify(*old);
    }
  }
  out += '}';
}

}  // namespace

Status CheckJson(std::string_view text) { return ReadJson(text).status(); }

StatusOr<bool> JsonContains(std::string_view document, std::string_view part) {
  STARBIT_ASSIGN_OR_RETURN(const dom::element whole, ReadJson(document));
  STARBIT_ASSIGN_OR_RETURN(const dom::element wanted, ReadJson(part, 1));
  const bool holds = HoldsAtAnyDepth(whole, wanted);
  STARBIT_RETURN_IF_ERROR(CancellationScope::Check());
  return holds;
}

Status AppendPatchedJson(std::string_view document, std::string_view patch, std::string& out) {
  STARBIT_ASSIGN_OR_RETURN(const dom::element target, ReadJson(document));
  STARBIT_ASSIGN_OR_RETURN(const dom::element changes, ReadJson(patch, 1));
  AppendPatched(target, changes, out);
  return OkStatus();
}

bool IsValidJson(std::string_view text) { return ParseJson(text).error() == simdjson::SUCCESS; }

void AppendJsonString(std::string_view utf8, std::string& out) {
  out += '"';
  for (const char byte : utf8) {
    if (byte == '"' || byte == '\\') {
      out.append({'\\', byte});
    } else if (byte == '\n' || byte == '\r' || byte == '\t') {
      out += byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t";
    } else if (static_cast<uint8_t>(byte) < ' ') {
      out += StrCat("\\u", absl::Hex(byte, absl::kZeroPad4));
    } else {
      out += byte;
    }
  }
  out += '"';
}

void AppendAsJson(const Vector& column, size_t row, std::string& out) {
  const Type type = column.type();
  if (column.IsNull(row)) {
    out += "null";
  } else if (type.id == TypeId::kVarchar) {
    AppendJsonString(column.data<std::string_view>()[row], out);
  } else if (type.id == TypeId::kJson) {
    // Only white space can break a line in it.
    const std::string_view json = column.data<std::string_view>()[row];
    std::ranges::remove_copy_if(json, std::back_inserter(out),
                                [](char c) { return c == '\n' || c == '\r'; });
  } else if (type.is_floating() && !std::isfinite(column.data<double>()[row])) {
    const double value = column.data<double>()[row];
    out += std::isnan(value) ? R"("NaN")" : (value > 0 ? R"("Infinity")" : R"("-Infinity")");
  } else if (type.is_numeric() || type.id == TypeId::kBoolean) {
    AppendText(column, row, out);
  } else {
    std::string text;
    AppendText(column, row, text);
    AppendJsonString(text, out);
  }
}

StatusOr<JsonPath> JsonPath::Parse(std::string_view text) {
  JsonPath path = {.is_pointer = text.starts_with('/')};
  if (path.is_pointer) {
    for (const absl::string_view key : absl::StrSplit(ToAbsl(text.substr(1)), '/'))
      path.steps.emplace_back(absl::StrReplaceAll(key, {{"~1", "/"}, {"~0", "~"}}));
  } else if (text.starts_with('$')) {
    for (std::string_view rest = text.substr(1); !rest.empty();) {
      if (TakeJsonStep(rest, path)) continue;
      return InvalidArgument("the JSON path ", QuoteString(text),
                             text.find('*') == std::string_view::npos
                                 ? " is malformed"
                                 : " has a wildcard, which is not supported");
    }
  } else if (!text.empty()) {
    path.steps.emplace_back(std::string(text));
  }
  return path;
}

StatusOr<std::optional<JsonValue>> FindInJson(std::string_view document, const JsonPath& path,
                                              JsonForm form, std::string& out) {
  STARBIT_ASSIGN_OR_RETURN(dom::element element, ReadJson(document));
  for (const auto& step : path.steps) {
    if (!StepInto(element, step, path.is_pointer)) return std::nullopt;
  }
  if (form == JsonForm::kUnquoted && element.is_string()) {
    out += element.get_string().value_unsafe();
  } else if (form != JsonForm::kNone) {
    out += simdjson::minify(element);
  }
  return Describe(element);
}

}  // namespace starbit
