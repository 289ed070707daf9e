#include "formats/file_options.h"

#include <array>
#include <span>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

namespace starbit {
namespace {

template <typename T>
struct Choice {
  std::string_view name;
  T value;
};

// Each is also the extension of a file's name.
constexpr auto kFormatNames = std::to_array<Choice<FileFormat>>({
    {"csv", FileFormat::kCsv},
    {"tsv", FileFormat::kTsv},
    {"tbl", FileFormat::kTbl},
    {"jsonl", FileFormat::kJsonLines},
    {"ndjson", FileFormat::kJsonLines},
    {"json", FileFormat::kJsonLines},
    {"parquet", FileFormat::kParquet},
});
// In the order of the enumerators.
constexpr auto kCompressionNames = std::to_array<Choice<Compression>>({
    {"none", Compression::kNone},
    {"gzip", Compression::kGzip},
    {"zstd", Compression::kZstd},
    {"lz4", Compression::kLz4},
    {"snappy", Compression::kSnappy},
});
constexpr auto kCompressionExtensions = std::to_array<Choice<Compression>>({
    {"gz", Compression::kGzip},
    {"zst", Compression::kZstd},
    {"zstd", Compression::kZstd},
    {"lz4", Compression::kLz4},
});
constexpr auto kDateOrderNames = std::to_array<Choice<DateOrder>>({
    {"dmy", DateOrder::kDayMonthYear},
    {"mdy", DateOrder::kMonthDayYear},
    {"ymd", DateOrder::kYearMonthDay},
});
constexpr auto kTruthNames = std::to_array<Choice<bool>>(
    {{"true", true}, {"false", false}, {"on", true}, {"off", false}, {"1", true}, {"0", false}});

// DuckDB's names.
constexpr auto kOptionSynonyms =
    std::to_array<Choice<std::string_view>>({{"delim", "delimiter"},
                                             {"sep", "delimiter"},
                                             {"nullstr", "null"},
                                             {"decimal_separator", "decimal"}});

// Text under such a name would be taken for what it is not.
constexpr auto kForeignExtensions = std::to_array<std::string_view>(
    {"xlsx", "xlsm", "xlsb", "xls", "ods", "feather", "arrow",  "ipc", "orc",  "avro",
     "zip",  "bz2",  "xz",   "7z",  "tar", "sqlite",  "duckdb", "pdf", "html", "xml"});

template <typename T, size_t N>
std::optional<T> TakeExtension(std::string_view& path, const std::array<Choice<T>, N>& choices) {
  const size_t dot = path.rfind('.');
  for (const Choice<T>& choice : choices) {
    if (dot == std::string_view::npos || !SameName(path.substr(dot + 1), choice.name)) continue;
    path = path.substr(0, dot);
    return choice.value;
  }
  return std::nullopt;
}

// Splits at the commas that are outside parentheses and double quotes, and trims the items.
std::vector<std::string> SplitOptionList(std::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  bool quoted = false;
  for (const char byte : text) {
    quoted ^= byte == '"';
    if (!quoted) depth += int{byte == '('} - int{byte == ')'};
    if (byte == ',' && depth <= 0 && !quoted) {
      items.emplace_back();
    } else {
      items.back() += byte;
    }
  }
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

std::string UnquotedName(std::string_view name) {
  if (name.size() < 2 || !name.starts_with('"') || !name.ends_with('"')) return std::string(name);
  std::string bare;
  for (size_t i = 1; i + 1 < name.size(); i += name[i] == '"' ? 2 : 1) bare += name[i];
  return bare;
}

// One option as it was written. Each Read call stores its value if it has that name.
class OptionText {
 public:
  OptionText(std::string_view name, std::string_view value, OptionStyle style = OptionStyle::kNames)
      : name_(name), value_(value), style_(style) {
    for (const auto& [other, own] : kOptionSynonyms) {
      if (SameName(name, other)) name_ = own;
    }
  }

  void Read(std::string_view name, std::optional<std::string>& target) {
    if (Is(name)) target = value_;
  }

  template <typename Target, typename T, size_t N>
  void Read(std::string_view name, Target& target, const std::array<Choice<T>, N>& choices) {
    if (!Is(name)) return;
    std::string names;
    for (const Choice<T>& choice : choices) {
      if (SameName(value_, choice.name)) {
        target = choice.value;
        return;
      }
      names += StrCat(names.empty() ? "" : ", ", choice.name);
    }
    Refuse("one of " + names);
  }

  template <typename Target>
  void ReadCount(std::string_view name, Target& target) {
    if (!Is(name)) return;
    uint64_t count = 0;
    if (!absl::SimpleAtoi(ToAbsl(value_), &count)) return Refuse("a whole number from 0");
    target = count;
  }

  void ReadDelimiter(std::optional<char>& target) {
    if (!Is("delimiter")) return;
    const std::string_view text = value_ == "\\t" || value_ == "tab" ? "\t" : value_;
    if (text.size() != 1 || !CheckDelimiter(text[0]).ok()) {
      return Refuse("\\t or one ASCII character other than a quote or a line end");
    }
    target = text[0];
  }

  void ReadCharacter(std::string_view name, std::optional<char>& target) {
    if (!Is(name)) return;
    if (value_.empty() || SameName(value_, "none")) {
      target = '\0';
    } else if (value_.size() == 1 && absl::ascii_ispunct(value_[0])) {
      target = value_[0];
    } else {
      Refuse("one ASCII punctuation mark, or none");
    }
  }

  void ReadDecimalSeparator(std::optional<char>& target) {
    if (!Is("decimal")) return;
    if (value_ != "." && value_ != ",") return Refuse("'.' or ','");
    target = value_[0];
  }

  void ReadNames(std::string_view name, std::vector<std::string>& target) {
    if (!Is(name)) return;
    for (const std::string& item : SplitOptionList(value_)) {
      if (item.empty()) return Refuse("column names with commas between them");
      target.push_back(UnquotedName(item));
    }
  }

  void ReadTypes(std::vector<std::pair<std::string, std::string>>& target) {
    if (!Is("types")) return;
    for (const std::string& item : SplitOptionList(value_)) {
      const size_t equals = item.rfind('=');
      if (equals == std::string::npos) return Refuse("a list such as zip=VARCHAR,qty=INTEGER");
      const std::string name(absl::StripAsciiWhitespace(item.substr(0, equals)));
      target.emplace_back(UnquotedName(name), item.substr(equals + 1));
    }
  }

  Status Finish() const {
    if (found_) return status_;
    return InvalidArgument("there is no option ", QuoteName(name_), "; there are ", known_);
  }

 private:
  bool Is(std::string_view name) {
    known_ += StrCat(known_.empty() ? "" : ", ", name);
    const bool same = SameName(name, name_);
    found_ |= same;
    return same;
  }

  void Refuse(std::string_view expected) {
    status_ = InvalidArgument(
        style_ == OptionStyle::kFlags ? NameOption(style_, name_) : std::string(name_), " must be ",
        expected, ", not ", QuoteString(value_));
  }

  std::string_view name_;
  const std::string_view value_;
  const OptionStyle style_;
  std::string known_;
  bool found_ = false;
  Status status_;
};

}  // namespace

Status LoadOptions::Set(std::string_view name, std::string_view value) {
  OptionText option(name, value, option_style);
  option.Read("format", format, kFormatNames);
  option.ReadDelimiter(delimiter);
  option.ReadCharacter("quote", quote);
  option.ReadCharacter("escape", escape);
  option.ReadCharacter("comment", comment);
  option.Read("skip_spaces", skip_spaces, kTruthNames);
  option.Read("header", header, kTruthNames);
  option.Read("null", null_text);
  option.ReadCount("skip", skip_lines);
  option.Read("skip_empty_rows", skip_empty_rows, kTruthNames);
  option.Read("encoding", encoding);
  option.ReadDecimalSeparator(decimal_separator);
  option.Read("date_order", date_order, kDateOrderNames);
  option.ReadNames("columns", columns);
  option.ReadTypes(types);
  option.ReadNames("primary_key", primary_key);
  option.ReadNames("order_by", order_by);
  option.Read("partition_by", partition_by);
  option.ReadNames("cluster_by", cluster_by);
  option.Read("overwrite", overwrite, kTruthNames);
  option.Read("allow_empty", allow_empty, kTruthNames);
  option.Read("batch_id", batch_id);
  option.ReadCount("max_errors", max_errors);
  option.Read("rejects", rejects_path);
  option.Read("all_varchar", all_varchar, kTruthNames);
  option.Read("round_nanoseconds", round_nanoseconds, kTruthNames);
  option.Read("hive_partitioning", hive_partitioning, kTruthNames);
  option.Read("filename", filename, kTruthNames);
  option.Read("replace_partitions", replace_partitions, kTruthNames);
  std::optional<std::string> zone;
  option.Read("time_zone", zone);
  time_zone = zone.value_or(time_zone);
  bool is_on = false;
  option.Read("ignore_errors", is_on, kTruthNames);
  if (is_on) max_errors = UINT64_MAX;
  option.Read("union_by_name", is_on, kTruthNames);  // Columns are always matched by name.
  return option.Finish();
}

Status ExportOptions::Set(std::string_view name, std::string_view value) {
  OptionText option(name, value);
  option.Read("format", format, kFormatNames);
  option.Read("compression", compression, kCompressionNames);
  option.ReadDelimiter(delimiter);
  option.Read("header", header, kTruthNames);
  option.Read("null", null_text);
  option.Read("guard_formulas", guard_formulas, kTruthNames);
  option.ReadNames("partition_by", partition_by);
  option.Read("overwrite", overwrite, kTruthNames);
  return option.Finish();
}

std::string_view NameOf(Compression compression) {
  return kCompressionNames[static_cast<size_t>(compression)].name;
}

std::string NameOption(OptionStyle style, std::string_view name) {
  if (style == OptionStyle::kFlags) return "--" + absl::StrReplaceAll(ToAbsl(name), {{"_", "-"}});
  return StrCat("the option ", name);
}

std::string AdviseOption(OptionStyle style, std::string_view name, std::string_view values) {
  const std::string option = NameOption(style, name);
  if (style == OptionStyle::kNames) return StrCat("set ", option, " to ", values);
  if (name != "header") return StrCat("use ", option, " ", values);
  return "use " +
         absl::StrReplaceAll(ToAbsl(values), {{"true", "--header"}, {"false", "--no-header"}});
}

FileNameHints HintsOfName(std::string_view path) {
  FileNameHints hints;
  hints.compression = TakeExtension(path, kCompressionExtensions);
  hints.format = TakeExtension(path, kFormatNames);
  for (const std::string_view extension : kForeignExtensions) {
    if (!hints.format && absl::EndsWithIgnoreCase(ToAbsl(path), StrCat(".", extension)))
      hints.foreign_extension = extension;
  }
  return hints;
}

char DelimiterOf(FileFormat format) {
  if (format == FileFormat::kTsv) return '\t';
  return format == FileFormat::kTbl ? '|' : ',';
}

Status CheckDelimiter(char delimiter) {
  constexpr std::string_view kForbidden("\"\r\n\0", 4);
  if (absl::ascii_isascii(delimiter) && kForbidden.find(delimiter) == std::string_view::npos) {
    return OkStatus();
  }
  return InvalidArgument("the delimiter must be ASCII, and not a quote, a line end or NUL");
}

}  // namespace starbit
