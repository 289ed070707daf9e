#include "formats/parquet/parquet_file.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "compute/text/text.h"
#include "formats/file_options.h"
#include "formats/parquet/load_backend.h"

namespace starbit {
namespace {

Status Unreadable(const InputFile& file, const BackendMessage& message) {
  return InvalidArgument("cannot read ", file.name(), " as Parquet: ", message.data());
}

}  // namespace

bool IsParquet(const InputFile& file, const LoadOptions& options) {
  if (options.format.has_value()) return options.format == FileFormat::kParquet;
  // In a file with rows, a page header follows the four letters.
  return file.magic().starts_with("PAR1\x15") ||
         HintsOfName(file.name()).format == FileFormat::kParquet;
}

ParquetFile::ParquetFile(InputFile file, const ParquetBackend& backend, ParquetFooter& footer)
    : file_(std::move(file)),
      backend_(backend),
      handle_(footer.file, backend.close),
      group_rows_(footer.group_rows, footer.group_count),
      is_int96_(footer.is_int96) {
  Owned<ArrowSchema> schema(&footer.schema);
  for (const ArrowSchema* child : std::span(schema->children, schema->n_children))
    fields_.push_back(ParseArrowField(*child));
}

StatusOr<std::shared_ptr<const ParquetFile>> ParquetFile::Open(const InputFile& file) {
  STARBIT_ASSIGN_OR_RETURN(const ParquetBackend* backend, GetParquetBackend());
  ParquetFooter footer{};
  BackendMessage message{};
  if (backend->open(file.stored_path().c_str(), &footer, message.data(), message.size()) != 0)
    return Unreadable(file, message);
  return std::shared_ptr<const ParquetFile>(new ParquetFile(file, *backend, footer));
}

StatusOr<ArrowStreamReader> ParquetFile::Read(size_t group, std::span<const size_t> fields,
                                              bool int96_as_nanoseconds) const {
  const ParquetRequest request = {group, fields.data(), fields.size(), int96_as_nanoseconds};
  Owned<ArrowArrayStream> stream;
  BackendMessage message{};
  if (backend_.read(handle_.get(), &request, stream.get(), message.data(), message.size()) != 0)
    return Unreadable(file_, message);
  StatusOr<ArrowStreamReader> reader = ArrowStreamReader::Open(stream.get());
  if (!reader.ok()) return WithContext(reader.status(), file_.name());
  return reader;
}

// Faults are left to whoever reads the rows.
bool ParquetFile::StartsWithText(size_t field, const WorkContext& work) const {
  if (group_rows_.empty()) return true;
  StatusOr<ArrowStreamReader> reader = Read(0, {&field, 1});
  if (!reader.ok()) return true;
  reader->Prefer(0, TypeId::kBlob);
  bool is_text = true;
  const auto examine = [&](const Chunk& rows) {
    const Vector flat = rows.columns[0].Flatten();
    is_text &= std::all_of(flat.data<std::string_view>(), flat.data<std::string_view>() + rows.rows,
                           IsValidUtf8);
    return OkStatus();
  };
  reader->ReadNext(work, examine).IgnoreError();
  return is_text;
}

std::vector<Field> ParquetFile::ChooseFields(const ReadContext& context) const {
  std::vector<Field> chosen;
  for (const ArrowField& field : fields_) {
    const TypeId other = field.type.other_reading;
    const bool takes_other = other == TypeId::kBlob ? !StartsWithText(chosen.size(), context.work)
                                                    : other == TypeId::kTimestampTz &&
                                                          !context.options.time_zone.empty();
    chosen.push_back({field.name, takes_other ? other : field.type.type});
  }
  return chosen;
}

std::vector<ValueBounds> ParquetFile::BoundsOf(size_t field, Type type,
                                               const WorkContext& work) const {
  std::vector<ValueBounds> bounds(group_rows_.size());
  const ArrowType& own = fields_[field].type;
  if (own.layout >= ArrowLayout::kStruct || is_int96(field) ||
      (own.type != type && own.other_reading != type.id)) {
    return bounds;
  }
  Owned<ArrowArrayStream> stream;
  BackendMessage message{};
  if (backend_.read_bounds(handle_.get(), field, stream.get(), message.data(), message.size()) != 0)
    return bounds;
  StatusOr<ArrowStreamReader> reader = ArrowStreamReader::Open(stream.get());
  if (!reader.ok()) return bounds;
  for (const size_t end : {0, 1}) reader->Prefer(end, type);
  size_t group = 0;
  const auto take = [&](const Chunk& rows) {
    for (size_t row = 0; row < rows.rows && group < bounds.size(); ++row, ++group) {
      const Value nulls = rows.columns[2].Get(row);
      ValueBounds& known = bounds[group];
      known.may_have_nulls = nulls.is_null() || nulls.As<int64_t>() > 0;
      if (rows.columns[0].type() != type) continue;
      known.min = rows.columns[0].Get(row);
      // The bounds leave out NaN, which is the greatest value.
      known.max = type.is_floating() ? Value::Of(type, std::numeric_limits<double>::quiet_NaN())
                                     : rows.columns[1].Get(row);
    }
    return OkStatus();
  };
  reader->Read(work, take).IgnoreError();
  return bounds;
}

}  // namespace starbit
