#include "formats/output/write_file.h"

#include <algorithm>
#include <utility>

#include "formats/column_names.h"
#include "formats/output/compress.h"
#include "formats/parquet/write_parquet.h"

namespace starbit {
namespace {

FileFormat FormatToWrite(const std::string& path, const ExportOptions& options) {
  return options.format.value_or(HintsOfName(path).format.value_or(FileFormat::kCsv));
}

Status CheckExportOptions(FileFormat format, const ExportOptions& options) {
  const bool is_delimited = format != FileFormat::kJsonLines && format != FileFormat::kParquet;
  if (!is_delimited &&
      (options.delimiter || options.header || options.null_text || options.guard_formulas)) {
    return InvalidArgument(
        "delimiter, header, null and guard_formulas are for delimited text only");
  }
  if (format != FileFormat::kParquet && options.compression == Compression::kSnappy) {
    return InvalidArgument("snappy compression is for Parquet only");
  }
  return OkStatus();
}

}  // namespace

TextFileWriter::TextFileWriter(std::unique_ptr<OutputFile> file, RowFormatter formatter,
                               Compression compression, const WorkContext& work)
    : file_(std::move(file)),
      formatter_(std::move(formatter)),
      compression_(compression),
      work_(work),
      unwritten_header_(formatter_.header()),
      frames_(1) {}

StatusOr<std::unique_ptr<TextFileWriter>> TextFileWriter::Create(const std::string& path,
                                                                 std::span<const Field> fields,
                                                                 const ExportOptions& options,
                                                                 const WorkContext& work) {
  const FileFormat format = FormatToWrite(path, options);
  if (format == FileFormat::kParquet) return InvalidArgument(path, " must be text, not Parquet");
  STARBIT_RETURN_IF_ERROR(CheckExportOptions(format, options));
  const Compression compression =
      options.compression.value_or(HintsOfName(path).compression.value_or(Compression::kNone));
  STARBIT_ASSIGN_OR_RETURN(RowFormatter formatter, RowFormatter::Make(fields, format, options));
  STARBIT_ASSIGN_OR_RETURN(auto file, OutputFile::Create(path));
  return std::unique_ptr<TextFileWriter>(
      new TextFileWriter(std::move(file), std::move(formatter), compression, work));
}

Status TextFileWriter::Append(const Chunk& rows) {
  constexpr uint64_t kMaxFrameBytes = uint64_t{4} << 20;
  constexpr uint64_t kBudgetShare = 16;
  const uint64_t share = work_.memory.limit_bytes() / kBudgetShare / work_.threads;
  if (last_frame_bytes_ > std::min(kMaxFrameBytes, share)) {
    if (frames_.size() == work_.threads) STARBIT_RETURN_IF_ERROR(Flush());
    frames_.emplace_back();
    last_frame_bytes_ = 0;
  }
  Chunk& flat = frames_.back().emplace_back(rows);
  for (Vector& column : flat.columns) column = column.Flatten();
  last_frame_bytes_ += flat.bytes();
  return OkStatus();
}

Status TextFileWriter::Flush() {
  std::vector<std::string> texts(frames_.size());
  texts[0] = std::exchange(unwritten_header_, {});
  STARBIT_RETURN_IF_ERROR(work_.ParallelFor(frames_.size(), [&](size_t i, size_t /*worker*/) {
    for (const Chunk& rows : frames_[i]) formatter_.Append(rows, texts[i]);
    texts[i] = CompressFrame(std::move(texts[i]), compression_);
    return OkStatus();
  }));
  frames_.clear();
  for (const std::string& text : texts) STARBIT_RETURN_IF_ERROR(file_->Append(text));
  return OkStatus();
}

Status TextFileWriter::Commit() {
  STARBIT_RETURN_IF_ERROR(Flush());
  return file_->Commit();
}

Status WriteFile(const std::string& path, std::vector<Field> fields, const ChunkSource& rows,
                 const ExportOptions& options, const WorkContext& work) {
  if (const std::string_view kind = HintsOfName(path).foreign_extension;
      !kind.empty() && !options.format) {
    return InvalidArgument(
        "cannot write ", path, ": the format .", kind, " is not supported",
        Remedy("write .csv, .tsv, .jsonl or .parquet, or set the option format"));
  }
  // Readers keep only one column of a name.
  const std::vector<std::string> names = DistinctNames(NamesOfFields(fields));
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = names[i];

  if (FormatToWrite(path, options) == FileFormat::kParquet) {
    STARBIT_RETURN_IF_ERROR(CheckExportOptions(FileFormat::kParquet, options));
    STARBIT_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path));
    const Compression compression =
        options.compression.value_or(HintsOfName(path).compression.value_or(Compression::kSnappy));
    STARBIT_RETURN_IF_ERROR(file->WriteByPath([&](const std::string& working_path) {
      return WriteParquet(working_path, std::move(fields), rows, compression, work.memory);
    }));
    return file->Commit();
  }
  STARBIT_ASSIGN_OR_RETURN(const auto writer, TextFileWriter::Create(path, fields, options, work));
  while (true) {
    STARBIT_ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, rows());
    if (!chunk.has_value()) return writer->Commit();
    STARBIT_RETURN_IF_ERROR(writer->Append(*chunk));
  }
}

}  // namespace starbit
