#include "formats/file_table.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "compute/expr/type_rules.h"
#include "formats/column_names.h"
#include "formats/parquet/parquet_file.h"
#include "formats/text/text_reader.h"

namespace starbit {
namespace {

// For a column that two files give different types.
Type TypeForBoth(Type a, Type b) {
  if (a.id == TypeId::kNull || a == b) return b;
  if (b.id == TypeId::kNull) return a;
  if (std::min(a.id, b.id) == TypeId::kDate && std::max(a.id, b.id) == TypeId::kTimestamp) {
    return TypeId::kTimestamp;
  }
  if (!a.is_numeric() || !b.is_numeric()) return TypeId::kVarchar;
  if (a.is_floating() || b.is_floating()) return TypeId::kDouble;
  if (a.is_integer() && b.is_integer() && std::max(a.id, b.id) != TypeId::kUBigInt) {
    return TypeId::kBigInt;
  }
  return DecimalWith(std::max(WholeDigits(a), WholeDigits(b)), std::max(a.scale, b.scale));
}

bool HasMoreDigitsThanDouble(Type type) {
  return type.is_numeric() && !type.is_floating() &&
         WholeDigits(type) + type.scale > std::numeric_limits<double>::digits10;
}

}  // namespace

StatusOr<FileTable> FileTable::Open(const std::vector<std::string>& paths, ReadContext& context) {
  FileTable table;
  table.options_ = context.options;
  for (const std::string& path : paths) {
    STARBIT_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path, context.work.cancellation));
    STARBIT_RETURN_IF_ERROR(file.Store(context.work.cancellation));
    STARBIT_RETURN_IF_ERROR(table.Add(std::move(file), context));
    if (table.fields_.size() > kMaxFileColumns) return WithContext(TooManyColumns(), path);
  }
  if (table.fields_.empty()) {
    return InvalidArgument(table.sources_[0].file.name(), " is empty, so it shows no columns");
  }
  for (const Source& source : table.sources_) {
    const bool is_json = source.layout.has_value() && source.layout->is_json();
    if (is_json || source.positions.empty() || source.positions.size() == table.fields_.size())
      continue;
    context.Warn(source.file.name() +
                 " lacks columns that other files have; they are NULL in its rows");
  }
  table.ChooseTypes(context);
  table.warnings_ = context.warnings();
  return table;
}

Status FileTable::Add(InputFile file, ReadContext& context) {
  Source& source = sources_.emplace_back(Source{std::move(file)});
  if (IsParquet(source.file, options_)) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Field> fields, ReadParquetFields(source.file));
    source.positions = AddFields(NamesOfFields(fields));
    for (size_t i = 0; i < fields.size(); ++i) {
      Widen(source.positions[i], fields[i].type);
    }
    context.progress.bytes_done += TotalFileBytes({source.file.stored_path()}).value_or(0);
    return OkStatus();
  }
  STARBIT_ASSIGN_OR_RETURN(TextSurvey survey, SurveyText(source.file, context));
  source.positions = AddFields(survey.layout.names);
  for (size_t i = 0; i < survey.fields.size(); ++i) {
    surveys_[source.positions[i]].Merge(survey.fields[i]);
  }
  source.layout = std::move(survey.layout);
  return OkStatus();
}

std::vector<size_t> FileTable::AddFields(std::span<const std::string> names) {
  absl::flat_hash_map<std::string, size_t> known;
  for (const Field& field : fields_) known.emplace(absl::AsciiStrToLower(field.name), known.size());
  std::vector<size_t> positions;
  for (std::string& name : UsableNames(names)) {
    positions.push_back(known.emplace(absl::AsciiStrToLower(name), fields_.size()).first->second);
    if (positions.back() == fields_.size()) fields_.push_back({std::move(name)});
  }
  surveys_.resize(fields_.size());
  has_long_numbers_.resize(fields_.size());
  return positions;
}

void FileTable::Widen(size_t position, Type type) {
  fields_[position].type = TypeForBoth(fields_[position].type, type);
  if (HasMoreDigitsThanDouble(type)) has_long_numbers_[position] = true;
}

void FileTable::ChooseTypes(ReadContext& context) {
  std::vector<Type> types;
  types.reserve(surveys_.size());
  for (const ColumnSurvey& survey : surveys_) types.push_back(survey.ChooseType());
  const std::vector<Spelling> spellings = ColumnSurvey::ChooseSpellings(surveys_, types, options_);
  for (size_t i = 0; i < fields_.size(); ++i) {
    Field& field = fields_[i];
    if (surveys_[i].has_values()) Widen(i, surveys_[i].ChooseType(spellings[i].decimal_mark));
    if (field.type.id == TypeId::kNull) field.type = TypeId::kVarchar;
    const std::optional<std::string> advice =
        surveys_[i].AdviceOnText(context.options.option_style);
    const bool is_given =
        std::any_of(options_.types.begin(), options_.types.end(),
                    [&](const auto& type) { return SameName(type.first, field.name); });
    if (types[i].id == TypeId::kVarchar && advice.has_value() && !is_given) {
      context.Warn(StrCat("column ", QuoteName(field.name), " is kept as text; ", *advice));
    }
    if (field.type == TypeId::kDouble && has_long_numbers_[i] && !is_given) {
      context.Warn(StrCat("column ", QuoteName(field.name),
                          StrCat(" has floating point in only some files; as a DOUBLE it may round "
                                 "numbers of over 15 digits, and ",
                                 context.Option("types"), " gives it another type")));
    }
  }
}

std::vector<Spelling> FileTable::ChooseSpellings() const {
  std::vector<Type> types;
  types.reserve(fields_.size());
  for (const Field& field : fields_) types.push_back(field.type);
  return ColumnSurvey::ChooseSpellings(surveys_, types, options_);
}

Status FileTable::Read(std::span<const size_t> positions, std::span<const ColumnSchema> columns,
                       ReadContext& context, ConsumeRows consume) const {
  const std::vector<Spelling> spellings = ChooseSpellings();
  for (const Source& source : sources_) {
    std::vector<std::optional<size_t>> own_fields(fields_.size());
    for (size_t i = 0; i < source.positions.size(); ++i) own_fields[source.positions[i]] = i;
    std::vector<std::optional<size_t>> wanted;
    std::vector<ColumnTarget> targets;
    for (size_t i = 0; i < positions.size(); ++i) {
      wanted.push_back(own_fields[positions[i]]);
      targets.push_back({&columns[i], wanted.back(), spellings[positions[i]]});
    }
    STARBIT_RETURN_IF_ERROR(source.layout.has_value()
                                ? ReadText(source.file, *source.layout, targets, context, consume)
                                : ReadParquet(source.file, columns, wanted, context, consume));
  }
  return OkStatus();
}

Status ReadFileForTable(const std::string& path, const TableSchema& table, ReadContext& context,
                        ConsumeRows consume) {
  STARBIT_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path, context.work.cancellation));
  if (!IsParquet(file, context.options)) return ReadTextForTable(file, table, context, consume);

  STARBIT_RETURN_IF_ERROR(file.Store(context.work.cancellation));
  STARBIT_ASSIGN_OR_RETURN(const std::vector<Field> fields, ReadParquetFields(file));
  const std::vector<std::string>& listed = context.options.columns;
  if (!listed.empty() && listed.size() != fields.size()) {
    return InvalidArgument(file.name(), " has ", fields.size(), " columns, but the list has ",
                           listed.size());
  }
  STARBIT_ASSIGN_OR_RETURN(
      const std::vector<std::string> names,
      MatchColumns(file.name(), listed.empty() ? NamesOfFields(fields) : listed, table));
  std::vector<std::optional<size_t>> sources(table.columns.size());
  for (size_t i = 0; i < names.size(); ++i) sources[*table.FindColumn(names[i])] = i;
  return ReadParquet(file, table.columns, sources, context, consume);
}

}  // namespace starbit
