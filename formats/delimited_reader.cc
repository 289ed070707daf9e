#include "formats/delimited_reader.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "formats/byte_source.h"
#include "formats/delimited/block_parser.h"
#include "formats/delimited/block_reader.h"
#include "formats/delimited/layout.h"
#include "formats/delimited/record_splitter.h"

namespace starbit {
namespace {

constexpr size_t kMinBlockBytes = size_t{64} << 10;
constexpr size_t kMaxBlockBytes = size_t{1} << 20;
constexpr size_t kMaxBlocksPerThread = 8;
// A block's text and its values together take about this many times its size.
constexpr size_t kMemoryPerTextByte = 4;
// The rest of the statement's memory is for whoever consumes the rows.
constexpr size_t kBudgetShare = 8;

// Reads in waves. In each, the threads take turns to read a block and then parse it while it is in
// their cache, so reading and decompression overlap with parsing. Then the rows are consumed.
class DelimitedReader {
 public:
  DelimitedReader(std::unique_ptr<ByteSource> source, const std::string& path,
                  const TableSchema& schema, const LoadOptions& options, const WorkContext& work)
      : path_(path),
        schema_(schema),
        options_(options),
        work_(work),
        wave_bytes_(work.memory.limit_bytes() / kBudgetShare / kMemoryPerTextByte),
        block_bytes_(std::clamp(wave_bytes_ / work.threads, kMinBlockBytes, kMaxBlockBytes)),
        blocks_(std::move(source), block_bytes_),
        buffers_(work.threads) {}

  Status Read(absl::FunctionRef<Status(const Chunk&)> consume) {
    const size_t wave_blocks =
        std::clamp<size_t>(wave_bytes_ / block_bytes_, 1, kMaxBlocksPerThread * work_.threads);
    MemoryReservation memory(work_.memory, "reading a file");
    STARBIT_RETURN_IF_ERROR(memory.Resize(wave_blocks * block_bytes_ * kMemoryPerTextByte));
    STARBIT_RETURN_IF_ERROR(Locate(FindLayout()));
    while (!blocks_.done()) {
      std::vector<ParsedBlock> wave(wave_blocks);
      STARBIT_RETURN_IF_ERROR(ParseWave(wave));
      for (ParsedBlock& block : wave) {
        lines_ += block.lines;
        STARBIT_RETURN_IF_ERROR(Locate(block.status));
        for (Chunk& chunk : block.chunks) {
          STARBIT_RETURN_IF_ERROR(consume(InSchemaOrder(std::move(chunk))));
        }
      }
    }
    // Ctrl-C also ends the program that fills a pipe, which must not pass for the end of the data.
    return work_.cancellation.Check();
  }

 private:
  Status FindLayout() {
    STARBIT_ASSIGN_OR_RETURN(const std::string_view sample, blocks_.Start());
    STARBIT_ASSIGN_OR_RETURN(layout_.dialect, DetectDialect(path_, sample, schema_, options_));
    if (HasHeader(path_, options_)) {
      STARBIT_RETURN_IF_ERROR(ReadHeader());
    } else {
      layout_.columns.resize(schema_.columns.size());
      std::iota(layout_.columns.begin(), layout_.columns.end(), 0);
    }
    return DetectTrailingDelimiter();
  }

  Status ReadHeader() {
    while (!blocks_.done()) {
      STARBIT_ASSIGN_OR_RETURN(const std::string_view text, NextBlock(0));
      RecordSplitter splitter(text, layout_.dialect);
      size_t blank_lines = 0;
      const StatusOr<std::vector<Cell>> names =
          splitter.NextNonBlank(FieldsToExamine(schema_), blank_lines);
      lines_ += blank_lines;
      STARBIT_RETURN_IF_ERROR(names.status());
      if (names->empty()) continue;
      STARBIT_ASSIGN_OR_RETURN(layout_.columns, MatchHeader(*names, schema_));
      lines_ += splitter.lines_read() - blank_lines;
      blocks_.PutBack(splitter.rest());
      break;
    }
    return OkStatus();
  }

  Status DetectTrailingDelimiter() {
    STARBIT_ASSIGN_OR_RETURN(const std::string_view text, NextBlock(0));
    size_t blank_lines = 0;
    // A faulty record is reported when its block is parsed.
    const std::vector<Cell> first = RecordSplitter(text, layout_.dialect)
                                        .NextNonBlank(FieldsToExamine(schema_), blank_lines)
                                        .value_or(std::vector<Cell>());
    layout_.trailing_delimiter = first.size() > 1 && first.back().is_blank() &&
                                 (first.size() == layout_.columns.size() + 1 || IsTblFile(path_));
    blocks_.PutBack(text);
    return OkStatus();
  }

  // A fault in the input goes into its block, so that the first one in the file is reported.
  Status ParseWave(std::span<ParsedBlock> wave) {
    std::mutex mutex;
    size_t blocks_read = 0;
    bool read_failed = false;
    return work_.ParallelFor(wave.size(), [&](size_t /*task*/, size_t worker) {
      std::unique_lock lock(mutex);
      if (read_failed || blocks_.done()) return OkStatus();
      ParsedBlock& block = wave[blocks_read++];
      const StatusOr<std::string_view> text = NextBlock(worker);
      read_failed = !text.ok();
      lock.unlock();
      block = text.ok() ? ParseBlock(*text, layout_, schema_, options_)
                        : ParsedBlock{.status = text.status()};
      return OkStatus();
    });
  }

  StatusOr<std::string_view> NextBlock(size_t worker) {
    return blocks_.Next(layout_.dialect, buffers_[worker]);
  }

  Chunk InSchemaOrder(Chunk parsed) const {
    Chunk chunk{.columns = std::vector<Vector>(schema_.columns.size()), .rows = parsed.rows};
    for (size_t field = 0; field < parsed.columns.size(); ++field) {
      chunk.columns[layout_.columns[field]] = std::move(parsed.columns[field]);
    }
    for (size_t i = 0; i < chunk.columns.size(); ++i) {
      if (chunk.columns[i].size() > 0) continue;
      const ColumnSchema& column = schema_.columns[i];
      chunk.columns[i] = Vector::Repeat(
          column.default_value.is_null() ? Value::Null(column.type) : column.default_value,
          chunk.rows);
    }
    return chunk;
  }

  // Adds the current line to a fault in the text. Errors of the source name the file themselves.
  Status Locate(const Status& status) const {
    if (!absl::IsInvalidArgument(status)) return status;
    return WithContext(status, StrCat(InputName(path_), ", line ", lines_ + 1));
  }

  const std::string& path_;
  const TableSchema& schema_;
  const LoadOptions& options_;
  const WorkContext& work_;
  const size_t wave_bytes_;
  const size_t block_bytes_;
  BlockReader blocks_;
  std::vector<Buffer> buffers_;  // One per worker.
  Layout layout_;
  size_t lines_ = 0;  // Those that are done.
};

}  // namespace

Status ReadDelimited(FileSystem& file_system, const std::string& path, const TableSchema& schema,
                     const LoadOptions& options, const WorkContext& work,
                     absl::FunctionRef<Status(const Chunk&)> consume) {
  STARBIT_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source,
                           OpenTextInput(file_system, path, work.cancellation));
  return DelimitedReader(std::move(source), path, schema, options, work).Read(consume);
}

}  // namespace starbit
