#include "formats/text/text_reader.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "formats/column_names.h"
#include "formats/file_options.h"
#include "formats/text/text_pass.h"

namespace starbit {
namespace {

// Adds the fields of `names` to those with the same key. Only in JSON can a block have fields that
// the layout lacks.
void MergeSurveys(std::span<const std::string> names, std::span<const ColumnSurvey> fields,
                  absl::FunctionRef<std::string(const std::string&)> key_of, TextSurvey& survey) {
  std::vector<std::string>& known = survey.layout.names;
  absl::flat_hash_map<std::string, size_t> positions;
  for (size_t i = 0; survey.layout.is_json() && i < known.size(); ++i)
    positions.emplace(key_of(known[i]), i);
  for (size_t i = 0; i < names.size(); ++i) {
    size_t field = i;
    if (survey.layout.is_json()) {
      field = positions.try_emplace(key_of(names[i]), known.size()).first->second;
      if (field == known.size()) known.push_back(names[i]);
    }
    survey.fields.resize(known.size());
    survey.fields[field].Merge(fields[i]);
  }
}

// Keys that differ only in letter case are one field, unless some object has both.
TextSurvey WithKeysMerged(const TextSurvey& exact, const Layout& layout,
                          const std::set<std::string>& clashing) {
  const auto key_of = [&](const std::string& name) {
    std::string lower = absl::AsciiStrToLower(name);
    return clashing.contains(lower) ? name : lower;
  };
  TextSurvey merged{layout, std::vector<ColumnSurvey>(layout.names.size()), exact.lines};
  MergeSurveys(exact.layout.names, exact.fields, key_of, merged);
  merged.layout.names = DistinctNames(std::move(merged.layout.names));
  return merged;
}

// Bad records are left to the pass that reads the rows, unless they are sure to end it.
StatusOr<TextSurvey> SurveyAll(TextPass& pass, const Layout& layout, const LoadOptions& options) {
  TextSurvey survey{layout, std::vector<ColumnSurvey>(layout.names.size())};
  std::set<std::string> clashing;
  const auto parse = [&](std::string_view text) { return SurveyBlock(text, layout, options); };
  STARBIT_RETURN_IF_ERROR(pass.Run(layout, parse, [&](const ParsedBlock& block) {
    const std::vector<BadRecord>& bad = block.bad_records;
    if (bad.size() > options.max_errors || (!bad.empty() && bad.back().is_fatal)) {
      for (const BadRecord& record : bad) STARBIT_RETURN_IF_ERROR(pass.Reject(record));
    }
    MergeSurveys(block.names, block.surveys, std::identity(), survey);
    clashing.insert(block.clashing_names.begin(), block.clashing_names.end());
    survey.lines += block.lines;
    return survey.fields.size() > kMaxFileColumns ? TooManyColumns() : OkStatus();
  }));
  return layout.is_json() ? WithKeysMerged(survey, layout, clashing) : survey;
}

std::vector<ColumnSurvey> SurveySample(TextSample sample, const Layout& layout,
                                       const LoadOptions& options) {
  const std::string_view rows = sample.text.substr(layout.start_bytes);
  const Buffer padded(rows.size() + 1);
  size_t size = rows.copy(padded.as<char>(), rows.size());
  // The pass that reads the rows reports its faults.
  if (layout.syntax == Layout::Syntax::kJsonArray)
    JsonArrayLines().Convert({padded.as<char>(), size}).IgnoreError();
  if (sample.is_whole_file) padded.as<char>()[size++] = layout.dialect.newline;
  size = SizeOfWholeRecords({padded.as<char>(), size}, layout.dialect);
  const ParsedBlock block = SurveyBlock({padded.as<char>(), size}, layout, options);
  if (!layout.is_json()) return block.surveys;
  Layout exact = layout;
  exact.names = block.names;
  return WithKeysMerged({exact, block.surveys}, layout, block.clashing_names).fields;
}

StatusOr<std::vector<Spelling>> FindSpellings(const InputFile& file, TextSample sample,
                                              const Layout& layout, std::span<const Type> types,
                                              ReadContext& context) {
  std::vector<ColumnSurvey> fields = SurveySample(sample, layout, context.options);
  fields.resize(types.size());
  const std::vector<Spelling> spellings =
      ColumnSurvey::ChooseSpellings(fields, types, context.options);
  bool is_open = false;
  for (size_t i = 0; i < types.size(); ++i)
    is_open |= fields[i].IsAmbiguous(types[i], spellings[i]);
  if (!is_open || sample.is_whole_file || !file.is_stored()) return spellings;

  ReadContext unreported(context.options, context.work);
  TextPass pass(file, unreported);
  STARBIT_RETURN_IF_ERROR(pass.Start().status());
  STARBIT_ASSIGN_OR_RETURN(TextSurvey survey, SurveyAll(pass, layout, context.options));
  survey.fields.resize(types.size());
  return ColumnSurvey::ChooseSpellings(survey.fields, types, context.options);
}

void WarnOfNullWords(const InputFile& file, std::span<const ColumnTarget> targets,
                     std::span<const NullWordSet> words, ReadContext& context) {
  for (size_t word = 0; word < kNullWords.size(); ++word) {
    bool is_null_somewhere = false;
    std::vector<std::string> text_columns;
    for (size_t i = 0; i < targets.size(); ++i) {
      if ((words[i] >> word & 1) == 0) continue;
      if (targets[i].schema->type.id == TypeId::kVarchar) {
        text_columns.push_back(targets[i].schema->name);
      } else {
        is_null_somewhere = true;
      }
    }
    if (!is_null_somewhere || text_columns.empty()) continue;
    const std::string_view text = kNullWords[word];
    const bool is_plain = std::all_of(text.begin(), text.end(), absl::ascii_isalpha);
    context.Warn(StrCat(file.name(), ": ", text,
                        " is NULL in columns of numbers or dates, but stays text in ",
                        ListNames(text_columns), "; to make it NULL there too, ",
                        AdviseOption(context.options.option_style, "null",
                                     is_plain ? std::string(text) : QuoteString(text))));
  }
}

// Reports end with a row of sums, which would count everything twice.
void WarnOfTotalRow(const InputFile& file, const Chunk& last_rows, ReadContext& context) {
  for (const Vector& column : last_rows.columns) {
    if (column.type().id != TypeId::kVarchar || column.IsNull(last_rows.rows - 1)) continue;
    std::string_view label = TrimSpace(column.data<std::string_view>()[last_rows.rows - 1]);
    if (label.ends_with(':')) label.remove_suffix(1);
    if (SameName(label, "Total") || SameName(label, "Totals") || SameName(label, "Grand Total")) {
      context.Warn(StrCat(file.name(), ": the last row says ", QuoteString(label),
                          ", and is loaded like any other"));
    }
    return;
  }
}

Status ConvertAll(TextPass& pass, const InputFile& file, const Layout& layout,
                  std::span<const ColumnTarget> targets, ReadContext& context,
                  ConsumeRows consume) {
  std::vector<NullWordSet> null_words(targets.size());
  size_t empty_rows = 0;
  Chunk last_rows;
  const auto parse = [&](std::string_view text) {
    return ConvertBlock(text, layout, targets, context.options);
  };
  STARBIT_RETURN_IF_ERROR(pass.Run(layout, parse, [&](ParsedBlock& block) {
    for (const BadRecord& record : block.bad_records) STARBIT_RETURN_IF_ERROR(pass.Reject(record));
    for (size_t i = 0; i < block.null_words.size(); ++i) null_words[i] |= block.null_words[i];
    for (const size_t i : block.borrowers)
      context.Warn(
          BorrowingWarning(targets[i].schema->name, targets[i].schema->type, targets[i].spelling));
    empty_rows += block.empty_rows;
    if (!block.chunks.empty()) last_rows = block.chunks.back();
    for (const Chunk& chunk : std::exchange(block.chunks, {})) {
      context.progress.rows += chunk.rows;
      STARBIT_RETURN_IF_ERROR(consume(chunk));
    }
    return OkStatus();
  }));
  WarnOfNullWords(file, targets, null_words, context);
  WarnOfTotalRow(file, last_rows, context);
  if (empty_rows > 0) {
    context.Warn(StrCat(file.name(), ": ", empty_rows, empty_rows == 1 ? " row has" : " rows have",
                        StrCat(" only empty fields; ", context.Option("skip_empty_rows"),
                               " leaves such rows out")));
  }
  return OkStatus();
}

}  // namespace

StatusOr<TextSurvey> SurveyText(const InputFile& file, ReadContext& context) {
  TextPass pass(file, context);
  STARBIT_ASSIGN_OR_RETURN(const TextSample sample, pass.Start());
  STARBIT_ASSIGN_OR_RETURN(const Layout layout, FindLayout(file.name(), sample, nullptr, context));
  return SurveyAll(pass, layout, context.options);
}

Status ReadText(const InputFile& file, const Layout& layout, std::span<const ColumnTarget> targets,
                ReadContext& context, ConsumeRows consume) {
  TextPass pass(file, context);
  STARBIT_RETURN_IF_ERROR(pass.Start().status());
  return ConvertAll(pass, file, layout, targets, context, consume);
}

Status ReadTextForTable(const InputFile& file, const TableSchema& table, ReadContext& context,
                        ConsumeRows consume) {
  TextPass pass(file, context);
  STARBIT_ASSIGN_OR_RETURN(const TextSample sample, pass.Start());
  STARBIT_ASSIGN_OR_RETURN(const Layout layout, FindLayout(file.name(), sample, &table, context));
  std::vector<size_t> positions;
  std::vector<Type> types;
  for (const std::string& name : layout.names) {
    positions.push_back(*table.FindColumn(name));
    types.push_back(table.columns[positions.back()].type);
  }
  STARBIT_ASSIGN_OR_RETURN(const std::vector<Spelling> spellings,
                           FindSpellings(file, sample, layout, types, context));
  std::vector<ColumnTarget> targets;
  targets.reserve(table.columns.size());
  for (const ColumnSchema& column : table.columns) targets.push_back({&column});
  for (size_t field = 0; field < positions.size(); ++field) {
    targets[positions[field]].field = field;
    targets[positions[field]].spelling = spellings[field];
  }
  return ConvertAll(pass, file, layout, targets, context, consume);
}

}  // namespace starbit
