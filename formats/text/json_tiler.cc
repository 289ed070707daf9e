#include <simdjson.h>

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "base/string_arena.h"
#include "formats/column_names.h"
#include "formats/text/spelling.h"
#include "formats/text/tiler.h"

namespace starbit {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= kPaddingBytes);

// The library's on-demand parser leaves numbers as text, so that none loses a digit on its way.
class JsonTiler final : public Tiler {
 public:
  JsonTiler(std::string_view text, const Layout& layout, bool adds_names)
      : rest_(text),
        lines_(std::count(text.begin(), text.end(), '\n')),
        adds_names_(adds_names),
        names_(layout.names) {
    for (size_t i = 0; i < names_.size(); ++i)
      fields_[absl::AsciiStrToLower(names_[i])].push_back(i);
  }

  bool done() const override { return rest_.empty(); }
  size_t lines_read() const override { return lines_read_; }
  size_t MaxRowsLeft() const override { return lines_ - lines_read_; }
  const std::vector<std::string>& names() const override { return names_; }

  std::optional<BadRecord> Fill(size_t max_rows, Tile& tile) override {
    tile.Reset(names_.size());
    tile.is_ascii = true;  // The parser checks the UTF-8.
    strings_ = StringArena();
    while (tile.rows < std::min(max_rows, tile.records.size()) && !done()) {
      const Tile::Record record{rest_.substr(0, rest_.find('\n') + 1), lines_read_++};
      rest_.remove_prefix(record.text.size());
      if (TrimSpace(record.text).empty()) continue;
      const size_t known_names = names_.size();
      if (std::optional<std::string> problem = ReadObject(record.text)) {
        ForgetNamesFrom(known_names);
        return BadRecord{record.lines_before, *std::move(problem), std::string(record.text)};
      }
      if (row_.size() > tile.width) Widen(tile);
      tile.records[tile.rows] = record;
      std::copy(row_.begin(), row_.end(), tile.row(tile.rows++).begin());
    }
    return std::nullopt;
  }

  std::set<std::string> clashing_names() const override { return clashing_names_; }

 private:
  static Cell Absent() {
    static constexpr std::array<char, kPaddingBytes> kNothing{};
    return {kNothing.data(), 0, Cell::Form::kAbsent};
  }

  static std::string Invalid(simdjson::error_code error) {
    return StrCat("the line is not one whole JSON object (", simdjson::error_message(error), ")");
  }

  void Widen(Tile& tile) const {
    Tile wider{.width = row_.size(), .rows = tile.rows, .is_ascii = true};
    wider.records = tile.records;
    wider.records.resize(tile.rows + 1);
    wider.cells.resize(wider.records.size() * wider.width, Absent());
    for (size_t row = 0; row < tile.rows; ++row) {
      std::copy_n(tile.row(row).begin(), tile.width, wider.row(row).begin());
    }
    tile = std::move(wider);
  }

  void ForgetNamesFrom(size_t count) {
    for (; names_.size() > count; names_.pop_back()) {
      fields_[absl::AsciiStrToLower(names_.back())].pop_back();
    }
  }

  // Fills `row_`, or returns what is wrong with the line.
  std::optional<std::string> ReadObject(std::string_view line) {
    row_.assign(std::max<size_t>(names_.size(), 1), Absent());
    ondemand::document document;
    ondemand::object object;
    simdjson::error_code error =
        parser_.iterate(line.data(), line.size(), line.size() + kPaddingBytes).get(document);
    if (error == simdjson::SUCCESS) error = document.get_object().get(object);
    if (error != simdjson::SUCCESS) return Invalid(error);

    size_t next_field = 0;
    for (auto member : object) {
      std::string_view key;
      ondemand::value value;
      Cell cell{};
      error = member.unescaped_key().get(key);
      if (error == simdjson::SUCCESS) error = member.value().get(value);
      if (error == simdjson::SUCCESS) error = ReadValue(value, cell);
      if (error != simdjson::SUCCESS) return Invalid(error);

      const bool is_in_order = next_field < names_.size() && key == names_[next_field];
      const std::optional<size_t> field = is_in_order ? next_field : FindField(key);
      if (!field.has_value()) return UnknownKey(key);
      if (row_[*field].form != Cell::Form::kAbsent) {
        return StrCat("the object has the key ", DescribeKey(key), " twice");
      }
      if (has_alike_names_) NoteClash(key);
      row_[*field] = cell;
      next_field = *field + 1;
    }
    const bool ends_here = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return ends_here ? std::nullopt : std::optional(Invalid(simdjson::TRAILING_CONTENT));
  }

  // An array or object is kept as its text.
  simdjson::error_code ReadValue(ondemand::value& value, Cell& cell) {
    std::string_view text = TrimSpace(value.raw_json_token());
    simdjson::error_code error = simdjson::SUCCESS;
    if (text.starts_with('"')) {
      error = value.get_string().get(text);
      cell = text.empty() ? Absent() : Cell::Of(strings_.Copy(text), Cell::Form::kString);
      cell.form = Cell::Form::kString;
    } else if (text.starts_with('[') || text.starts_with('{')) {
      error = simdjson::to_json_string(value).get(text);
      cell = Cell::Of(TrimSpace(text), Cell::Form::kString);
      if (error == simdjson::SUCCESS) error = CheckNested(cell.raw());
    } else if (text == "null") {
      cell = {text.data(), 0, Cell::Form::kNull};
    } else {
      cell = Cell::Of(text, Cell::Form::kLiteral);
      if (!IsLiteral(text)) error = simdjson::TAPE_ERROR;
    }
    return error;
  }

  // The parser checks only what is visited.
  simdjson::error_code CheckNested(std::string_view text) {
    ondemand::document document;
    ondemand::value value;
    simdjson::error_code error =
        nested_parser_.iterate(text.data(), text.size(), text.size() + kPaddingBytes).get(document);
    if (error == simdjson::SUCCESS) error = document.get_value().get(value);
    return error == simdjson::SUCCESS ? Visit(std::move(value), 1) : error;
  }

  static simdjson::error_code Visit(simdjson::simdjson_result<ondemand::value> found,
                                    size_t depth) {
    ondemand::value value;
    if (const simdjson::error_code error = std::move(found).get(value)) return error;
    if (depth >= simdjson::DEFAULT_MAX_DEPTH) return simdjson::DEPTH_ERROR;
    const std::string_view token = TrimSpace(value.raw_json_token());
    if (token.starts_with('"')) return value.get_raw_json_string().error();
    if (token.starts_with('[')) {
      for (auto element : value.get_array()) {
        if (const simdjson::error_code error = Visit(element, depth + 1)) return error;
      }
    } else if (token.starts_with('{')) {
      for (auto member : value.get_object()) {
        if (const simdjson::error_code error = Visit(member.value(), depth + 1)) return error;
      }
    } else if (token != "null" && !IsLiteral(token)) {
      return simdjson::TAPE_ERROR;
    }
    return simdjson::SUCCESS;
  }

  static bool IsLiteral(std::string_view text) {
    if (text.empty()) return false;
    if (std::all_of(text.begin(), text.end(), absl::ascii_isdigit)) return true;
    // The last three are not JSON, but Python writes them.
    for (const std::string_view word : {"true", "false", "NaN", "Infinity", "-Infinity"}) {
      if (text == word) return true;
    }
    return text.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
           PlainNumber(text, '.').has_value();
  }

  // A survey keeps keys apart that differ in letter case. If one object has both `id` and `ID`,
  // the second then becomes the column `ID_2`, and otherwise they share a column.
  std::optional<size_t> FindField(std::string_view key) {
    const std::string lower = absl::AsciiStrToLower(ToAbsl(key));
    const auto known = fields_.find(lower);
    const size_t alike = known == fields_.end() ? 0 : known->second.size();
    for (size_t i = 0; i < alike; ++i) {
      if (names_[known->second[i]] == key) return known->second[i];
    }
    if (!adds_names_) {
      for (size_t copy = 2; alike > 0; ++copy) {
        const auto other = fields_.find(StrCat(lower, "_", copy));
        if (other == fields_.end()) return known->second[0];
        if (names_[other->second[0]].starts_with(key) &&
            !names_[other->second[0]].starts_with(names_[known->second[0]])) {
          return other->second[0];
        }
      }
      return std::nullopt;
    }
    if (names_.size() == kMaxFileColumns) return std::nullopt;
    has_alike_names_ |= alike > 0;
    fields_[lower].push_back(names_.size());
    names_.emplace_back(key);
    row_.resize(names_.size(), Absent());
    return names_.size() - 1;
  }

  void NoteClash(std::string_view key) {
    const std::string lower = absl::AsciiStrToLower(ToAbsl(key));
    for (const size_t field : fields_[lower]) {
      if (row_[field].form != Cell::Form::kAbsent) clashing_names_.insert(lower);
    }
  }

  static std::string DescribeKey(std::string_view key) {
    return Cell::Of(key, Cell::Form::kString).Describe();
  }

  std::string UnknownKey(std::string_view key) const {
    if (adds_names_) return std::string(MessageOf(TooManyColumns()));
    return StrCat("the object has the key ", DescribeKey(key), ", but the columns are ",
                  ListNames(names_));
  }

  std::string_view rest_;
  const size_t lines_;
  size_t lines_read_ = 0;
  const bool adds_names_;
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, std::vector<size_t>> fields_;  // By name in lower case.
  bool has_alike_names_ = false;
  std::set<std::string> clashing_names_;
  ondemand::parser parser_;
  ondemand::parser nested_parser_;
  StringArena strings_;  // Those of the tile.
  std::vector<Cell> row_;
};

}  // namespace

std::unique_ptr<Tiler> MakeJsonTiler(std::string_view text, const Layout& layout, bool adds_names) {
  return std::make_unique<JsonTiler>(text, layout, adds_names);
}

}  // namespace starbit
