#include "formats/arrow/export.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <limits>
#include <memory>
#include <string>

#include "base/work_context.h"
#include "compute/values/interval.h"
#include "formats/arrow/arrow_type.h"
#include "formats/arrow/owned.h"

namespace starbit {
namespace {

// A stream's batch is closed once it has this many rows or bytes.
constexpr size_t kExportedRows = 65536;
constexpr size_t kExportedBytes = size_t{8} << 20;

template <typename Holder, typename Struct>
void ReleaseHolder(Struct* exported) {
  delete static_cast<Holder*>(exported->private_data);
  exported->release = nullptr;
}

// A consumer may move a child out of its parent, so each owns its own memory.
template <typename Struct>
struct ArrowChildren {
  explicit ArrowChildren(size_t count) : owned(count) {
    for (Owned<Struct>& child : owned) pointers.push_back(child.get());
  }

  std::vector<Owned<Struct>> owned;
  std::vector<Struct*> pointers;
};

struct SchemaHolder {
  std::string format;
  std::string name;
  ArrowChildren<ArrowSchema> children;
  std::string metadata = {};
};

void PublishSchema(SchemaHolder contents, int64_t flags, ArrowSchema* out) {
  auto* holder = new SchemaHolder(std::move(contents));
  *out = {.format = holder->format.c_str(),
          .name = holder->name.c_str(),
          .metadata = holder->metadata.empty() ? nullptr : holder->metadata.data(),
          .flags = flags,
          .n_children = std::ssize(holder->children.pointers),
          .children = holder->children.pointers.data(),
          .release = ReleaseHolder<SchemaHolder>,
          .private_data = holder};
}

struct ArrayHolder {
  template <typename T>
  T* AddBuffer(size_t count) {
    buffers.emplace_back(count * sizeof(T));
    return buffers.back().as<T>();
  }

  ArrowChildren<ArrowArray> children{0};
  std::vector<Buffer> buffers;
  Vector shared;  // If set, its values are the last buffer.
  std::vector<const void*> pointers;
};

void PublishArray(ArrayHolder contents, size_t rows, size_t nulls, ArrowArray* out) {
  for (const Buffer& buffer : contents.buffers) contents.pointers.push_back(buffer.as<char>());
  if (contents.shared.size() > 0) contents.pointers.push_back(contents.shared.data<char>());
  auto* holder = new ArrayHolder(std::move(contents));
  *out = {.length = static_cast<int64_t>(rows),
          .null_count = static_cast<int64_t>(nulls),
          .n_buffers = std::ssize(holder->pointers),
          .n_children = std::ssize(holder->children.pointers),
          .buffers = holder->pointers.data(),
          .children = holder->children.pointers.data(),
          .release = ReleaseHolder<ArrayHolder>,
          .private_data = holder};
}

// Sets the bit of each row whose value is `wanted`.
template <typename T>
void AddBitmap(const T* values, size_t rows, T wanted, ArrayHolder& holder) {
  auto* __restrict bits = holder.AddBuffer<uint8_t>(rows / 8 + 1);
  std::memset(bits, 0, rows / 8 + 1);
  for (size_t i = 0; i < rows; ++i) bits[i / 8] |= (values[i] == wanted) << (i % 8);
}

template <typename To, typename From = int64_t>
void AddNumbers(const Vector& flat, ArrayHolder& holder) {
  if (std::is_same_v<To, From> && flat.size() > 0) {
    holder.shared = flat;
    return;
  }
  const From* values = flat.data<From>();
  To* __restrict out = holder.AddBuffer<To>(flat.size());
  for (size_t i = 0, size = flat.size(); i < size; ++i) out[i] = static_cast<To>(values[i]);
}

Status AddStrings(const Vector& flat, ArrayHolder& holder) {
  const auto* rows = flat.data<std::string_view>();
  auto* offsets = holder.AddBuffer<int32_t>(flat.size() + 1);
  size_t bytes = 0;
  offsets[0] = 0;
  for (size_t i = 0; i < flat.size(); ++i) {
    bytes += flat.IsNull(i) ? 0 : rows[i].size();
    offsets[i + 1] = static_cast<int32_t>(bytes);
  }
  if (bytes > std::numeric_limits<int32_t>::max()) {
    return OutOfRange("the strings of one Arrow batch must take less than 2 GiB");
  }
  char* out = holder.AddBuffer<char>(bytes);
  for (size_t i = 0; i < flat.size(); ++i) {
    std::copy_n(rows[i].data(), offsets[i + 1] - offsets[i], out + offsets[i]);
  }
  return OkStatus();
}

void AddUuids(const Vector& flat, ArrayHolder& holder) {
  auto* words = holder.AddBuffer<uint64_t>(2 * flat.size());
  for (const UInt128 stored : std::span(flat.data<UInt128>(), flat.size())) {
    *words++ = __builtin_bswap64(static_cast<uint64_t>((stored ^ kUuidFlip) >> 64));
    *words++ = __builtin_bswap64(static_cast<uint64_t>(stored));
  }
}

Status AddIntervals(const Vector& flat, ArrayHolder& holder) {
  auto* out = holder.AddBuffer<ArrowMonthDayNano>(flat.size());
  for (size_t i = 0; i < flat.size(); ++i) {
    const Interval interval = Interval::FromStored(flat.IsNull(i) ? 0 : flat.data<Int128>()[i]);
    out[i] = {static_cast<int32_t>(interval.months), static_cast<int32_t>(interval.days)};
    if (__builtin_mul_overflow(interval.micros, 1000, &out[i].nanos))
      return OutOfRange("Arrow cannot hold an INTERVAL whose hours add up to over 292 years");
  }
  return OkStatus();
}

// Narrowing keeps the low bits, so one loop serves the signed and the unsigned type of a width.
Status AddValues(const Vector& flat, ArrayHolder& holder) {
  switch (flat.type().id) {
    case TypeId::kNull:
      break;
    case TypeId::kInterval:
      return AddIntervals(flat, holder);
    case TypeId::kUuid:
      AddUuids(flat, holder);
      break;
    case TypeId::kBoolean:
      AddBitmap<int64_t>(flat.data<int64_t>(), flat.size(), 1, holder);
      break;
    case TypeId::kTinyInt:
    case TypeId::kUTinyInt:
      AddNumbers<uint8_t>(flat, holder);
      break;
    case TypeId::kSmallInt:
    case TypeId::kUSmallInt:
      AddNumbers<uint16_t>(flat, holder);
      break;
    case TypeId::kInteger:
    case TypeId::kUInteger:
    case TypeId::kDate:
      AddNumbers<uint32_t>(flat, holder);
      break;
    case TypeId::kBigInt:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      AddNumbers<int64_t>(flat, holder);
      break;
    case TypeId::kUBigInt:
      AddNumbers<uint64_t, Int128>(flat, holder);
      break;
    case TypeId::kFloat:
      AddNumbers<float, double>(flat, holder);
      break;
    case TypeId::kDouble:
      AddNumbers<double, double>(flat, holder);
      break;
    case TypeId::kDecimal:
      if (flat.type().representation() == Representation::kInt64) {
        AddNumbers<Int128>(flat, holder);
      } else {
        AddNumbers<Int128, Int128>(flat, holder);
      }
      break;
    case TypeId::kVarchar:
    case TypeId::kBlob:
    case TypeId::kJson:
      return AddStrings(flat, holder);
  }
  return OkStatus();
}

Status ExportColumn(const Vector& flat, ArrowArray* out) {
  ArrayHolder holder;
  size_t nulls = flat.size();
  if (flat.type().id != TypeId::kNull) {
    nulls = flat.nulls() == nullptr ? 0 : std::count(flat.nulls(), flat.nulls() + flat.size(), 1);
    if (nulls == 0) {
      holder.buffers.emplace_back();
    } else {
      AddBitmap<uint8_t>(flat.nulls(), flat.size(), 0, holder);
    }
  }
  STARBIT_RETURN_IF_ERROR(AddValues(flat, holder));
  PublishArray(std::move(holder), flat.size(), nulls, out);
  return OkStatus();
}

struct StreamHolder {
  static StreamHolder& Of(ArrowArrayStream* stream) {
    return *static_cast<StreamHolder*>(stream->private_data);
  }

  // Runs `step` unless an earlier one failed, and returns an errno value.
  int Run(absl::FunctionRef<Status()> step) {
    if (error_code != 0) return error_code;
    const Status status = CatchExceptions([&] {
      Status outcome = step();
      error_text = MessageOf(outcome);
      return outcome;
    });
    if (status.ok()) return 0;
    if (absl::IsResourceExhausted(status)) return error_code = ENOMEM;
    if (absl::IsCancelled(status)) return error_code = ECANCELED;
    return error_code =
               absl::IsInvalidArgument(status) || absl::IsOutOfRange(status) ? EINVAL : EIO;
  }

  Status Next(ArrowArray* out) const {
    std::vector<std::vector<Vector>> pieces(fields.size());
    Chunk batch;
    for (size_t bytes = 0; batch.rows < kExportedRows && bytes < kExportedBytes;) {
      STARBIT_ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, source());
      if (!chunk) break;
      batch.rows += chunk->rows;
      for (size_t i = 0; i < fields.size(); ++i) {
        bytes += pieces[i].emplace_back(chunk->columns[i].Flatten()).bytes();
      }
    }
    *out = {};
    if (batch.rows == 0) return OkStatus();
    for (size_t i = 0; i < fields.size(); ++i) {
      batch.columns.push_back(Concatenate(fields[i].type, pieces[i]));
    }
    return ExportArrowBatch(batch, out);
  }

  std::vector<Field> fields;
  ChunkSource source;
  int error_code = 0;
  std::string error_text;
};

int GetStreamSchema(ArrowArrayStream* stream, ArrowSchema* out) {
  StreamHolder& holder = StreamHolder::Of(stream);
  return holder.Run([&] {
    ExportArrowSchema(holder.fields, out);
    return OkStatus();
  });
}

int GetStreamBatch(ArrowArrayStream* stream, ArrowArray* out) {
  StreamHolder& holder = StreamHolder::Of(stream);
  return holder.Run([&] { return holder.Next(out); });
}

const char* GetStreamError(ArrowArrayStream* stream) {
  const std::string& text = StreamHolder::Of(stream).error_text;
  return text.empty() ? nullptr : text.c_str();
}

}  // namespace

void ExportArrowSchema(std::span<const Field> fields, ArrowSchema* out) {
  ArrowChildren<ArrowSchema> children(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    PublishSchema({ArrowFormatOf(fields[i].type), fields[i].name, ArrowChildren<ArrowSchema>(0),
                   ArrowMetadataOf(fields[i].type)},
                  ARROW_FLAG_NULLABLE, children.pointers[i]);
  }
  PublishSchema({"+s", "", std::move(children)}, 0, out);
}

Status ExportArrowBatch(const Chunk& rows, ArrowArray* out) {
  ArrayHolder holder{ArrowChildren<ArrowArray>(rows.columns.size())};
  holder.buffers.emplace_back();
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    STARBIT_RETURN_IF_ERROR(ExportColumn(rows.columns[i].Flatten(), holder.children.pointers[i]));
  }
  PublishArray(std::move(holder), rows.rows, 0, out);
  return OkStatus();
}

void ExportArrowStream(std::vector<Field> fields, ChunkSource source, ArrowArrayStream* out) {
  *out = {.get_schema = GetStreamSchema,
          .get_next = GetStreamBatch,
          .get_last_error = GetStreamError,
          .release = ReleaseHolder<StreamHolder>,
          .private_data = new StreamHolder{std::move(fields), std::move(source)}};
}

}  // namespace starbit
