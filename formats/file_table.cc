#include "formats/file_table.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "compute/expr/type_rules.h"
#include "formats/column_names.h"
#include "formats/parquet/parquet_rows.h"
#include "formats/parquet/schema_bytes.h"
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
  if (a.id == TypeId::kBlob || b.id == TypeId::kBlob) return TypeId::kBlob;
  if (IsPointInTime(a) && IsPointInTime(b)) return TypeId::kTimestampTz;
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
    STARBIT_ASSIGN_OR_RETURN(InputFile file,
                             InputFile::Open(path, context.objects, context.work.cancellation));
    STARBIT_RETURN_IF_ERROR(file.Store(context.work.cancellation));
    STARBIT_RETURN_IF_ERROR(table.Add(std::move(file), context));
    if (table.fields_.size() > kMaxFileColumns) return WithContext(TooManyColumns(), path);
  }
  if (table.fields_.empty()) {
    return InvalidArgument(table.sources_[0].file.name(), " is empty, so it shows no columns");
  }
  table.AddPathColumns();
  table.WarnOfMissingColumns(context);
  table.ChooseTypes(context);
  table.warnings_ = context.warnings();
  return table;
}

Status FileTable::Add(InputFile file, ReadContext& context) {
  Source& source = sources_.emplace_back(Source{std::move(file)});
  if (IsParquet(source.file, options_)) return AddParquet(source, context);
  STARBIT_ASSIGN_OR_RETURN(TextSurvey survey, SurveyText(source.file, context));
  source.positions = AddFields(survey.layout.names);
  for (size_t i = 0; i < survey.fields.size(); ++i) {
    surveys_[source.positions[i]].Merge(survey.fields[i]);
  }
  source.layout = std::move(survey.layout);
  source.rows = static_cast<double>(survey.lines);
  return OkStatus();
}

Status FileTable::AddParquet(Source& source, ReadContext& context) {
  source.footer = std::make_shared<Footer>();
  context.progress.bytes_done += TotalFileBytes({source.file.stored_path()}).value_or(0);
  const auto [alike, is_new] =
      parquet_schemas_.try_emplace(ReadSchemaBytes(source.file.stored_path()), sources_.size() - 1);
  if (!is_new && !alike->first.empty()) {
    source.positions = sources_[alike->second].positions;
    source.rows = sources_[alike->second].rows;
    return OkStatus();
  }
  STARBIT_ASSIGN_OR_RETURN(const auto file, source.OpenParquet());
  const std::vector<Field> fields = file->ChooseFields(context);
  source.positions = AddFields(NamesOfFields(fields));
  for (size_t i = 0; i < fields.size(); ++i) Widen(source.positions[i], fields[i].type);
  for (const int64_t rows : file->group_rows()) source.rows += static_cast<double>(rows);
  return OkStatus();
}

// They come after the columns of all files. A file's own column of that name wins.
void FileTable::AddPathColumns() {
  for (Source& source : sources_) {
    for (PathColumn& column : ColumnsOfPath(source.file.name(), options_)) {
      const size_t position = AddFields({&column.name, 1})[0];
      if (source.FieldAt(position)) continue;
      if (column.text && FindNullWord(*column.text) != 0) Widen(position, TypeId::kVarchar);
      if (column.text)
        surveys_[position].Add(Cell::Of(*column.text, Cell::Form::kLiteral), options_);
      source.from_path.emplace(position, std::move(column));
    }
  }
}

void FileTable::WarnOfMissingColumns(ReadContext& context) const {
  for (const Source& source : sources_) {
    const bool is_json = source.layout.has_value() && source.layout->is_json();
    const size_t count = source.positions.size() + source.from_path.size();
    if (is_json || source.positions.empty() || count == fields_.size()) continue;
    context.Warn(StrCat(source.file.name(),
                        " lacks columns that other files have; they are NULL in its rows",
                        options_.option_style == OptionStyle::kFlags
                            ? ", and `starbit import` makes a table of each kind of file"
                            : ""));
  }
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
    const ColumnSurvey& survey = surveys_[i];
    Type own =
        options_.all_varchar ? TypeId::kVarchar : survey.ChooseType(spellings[i].decimal_mark);
    if (own == TypeId::kTimestamp && survey.has_offsets() && !options_.time_zone.empty())
      own = TypeId::kTimestampTz;
    if (survey.has_values()) Widen(i, own);
    if (field.type.id == TypeId::kNull) field.type = TypeId::kVarchar;
    const auto given = std::ranges::find_if(
        options_.types, [&](const auto& type) { return SameName(type.first, field.name); });
    const bool is_given = given != options_.types.end();
    if (survey.Borrows(field.type, spellings[i]) && context.is_for_query)
      context.Warn(BorrowingWarning(field.name, field.type, spellings[i]));
    if (is_given || options_.all_varchar) continue;
    if (const auto advice = survey.AdviceOnText(options_.option_style);
        advice && types[i].id == TypeId::kVarchar)
      context.Warn(StrCat("column ", QuoteName(field.name), " is kept as text; ", *advice));
    if (const auto alike = survey.SignOfCodes(); alike && field.type.is_numeric()) {
      context.Warn(StrCat("column ", QuoteName(field.name), " is read as numbers, so such as ",
                          *alike, " are the same; if they are codes, make it VARCHAR with ",
                          context.Option("types")));
    }
    if (field.type == TypeId::kDouble && has_long_numbers_[i]) {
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

double FileTable::estimated_rows() const {
  double rows = 0;
  for (const Source& source : sources_) rows += source.rows;
  return rows;
}

bool FileTable::reads_in_parallel() const {
  return std::ranges::any_of(sources_,
                             [](const Source& source) { return source.layout.has_value(); });
}

std::optional<size_t> FileTable::Source::FieldAt(size_t position) const {
  if (position < positions.size() && positions[position] == position) return position;
  const auto found = std::ranges::find(positions, position);
  return found == positions.end() ? std::nullopt : std::optional<size_t>(found - positions.begin());
}

StatusOr<std::shared_ptr<const ParquetFile>> FileTable::Source::OpenParquet() const {
  const std::lock_guard lock(footer->mutex);
  if (footer->file == nullptr) {
    STARBIT_ASSIGN_OR_RETURN(footer->file, ParquetFile::Open(file));
  }
  return footer->file;
}

StatusOr<Value> FileTable::ConstantOf(const Source& source, size_t position,
                                      const ColumnSchema& column) const {
  const auto found = source.from_path.find(position);
  if (found == source.from_path.end()) return column.Default();
  return found->second.ValueIn(column, source.file.name(), options_);
}

StatusOr<std::vector<FileTable::Piece>> FileTable::PiecesOf(size_t file,
                                                            std::span<const size_t> positions,
                                                            BoundsTest may_pass,
                                                            const WorkContext& work) const {
  const Source& source = sources_[file];
  std::vector<ValueBounds> bounds(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    if (source.FieldAt(positions[i])) continue;
    STARBIT_ASSIGN_OR_RETURN(
        const Value value, ConstantOf(source, positions[i], {.type = fields_[positions[i]].type}));
    bounds[i] = ValueBounds::OfConstant(value);
  }
  std::vector<Piece> pieces;
  if (!may_pass(bounds)) return pieces;
  if (source.layout) return std::vector<Piece>{{file}};

  STARBIT_ASSIGN_OR_RETURN(const auto parquet, source.OpenParquet());
  std::vector<std::vector<ValueBounds>> by_group(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    if (const auto field = source.FieldAt(positions[i]); field && *field < parquet->field_count())
      by_group[i] = parquet->BoundsOf(*field, fields_[positions[i]].type, work);
  }
  for (size_t group = 0; group < parquet->group_rows().size(); ++group) {
    for (size_t i = 0; i < positions.size(); ++i) {
      if (!by_group[i].empty()) bounds[i] = by_group[i][group];
    }
    if (may_pass(bounds)) pieces.push_back({file, group, bounds});
  }
  return pieces;
}

Status FileTable::Read(const Piece& piece, std::span<const size_t> positions,
                       std::span<const ColumnSchema> columns, ReadContext& context,
                       ConsumeRows consume) const {
  const Source& source = sources_[piece.source];
  std::vector<ColumnSchema> own(columns.begin(), columns.end());
  std::vector<std::optional<size_t>> wanted;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (wanted.emplace_back(source.FieldAt(positions[i]))) continue;
    STARBIT_ASSIGN_OR_RETURN(own[i].default_value, ConstantOf(source, positions[i], columns[i]));
  }
  if (!source.layout) {
    STARBIT_ASSIGN_OR_RETURN(const auto parquet, source.OpenParquet());
    return ReadParquet(*parquet, piece.group, own, wanted, context, consume);
  }
  const std::vector<Spelling> spellings = ChooseSpellings();
  std::vector<ColumnTarget> targets;
  for (size_t i = 0; i < positions.size(); ++i)
    targets.push_back({&own[i], wanted[i], spellings[positions[i]]});
  return ReadText(source.file, *source.layout, targets, context, consume);
}

}  // namespace starbit
