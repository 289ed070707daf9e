#include "formats/input/text_encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/fork.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"

namespace starbit {
namespace {

constexpr size_t kDecodeBytes = size_t{64} << 10;

bool IsAllAscii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= static_cast<uint8_t>(byte);
  return bits < 0x80;
}

// A stray byte in UTF-8 should be reported, and not turn every other letter into two.
bool IsMostlyUtf8(std::string_view text) {
  int lead = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t next = NextCharacter(text, at);
    const std::string_view character = text.substr(at, next - at);
    if (!IsAllAscii(character)) lead += IsValidUtf8(character) ? 1 : -1;
    at = next;
  }
  return lead >= 0;
}

std::optional<std::string> WideEncodingOf(std::string_view start) {
  using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)
  if (start == "\xFF\xFE\0\0"sv) return "UTF-32LE";
  if (start == "\0\0\xFE\xFF"sv) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (start.size() < 4 || std::count(start.begin(), start.end(), '\0') != 2) return std::nullopt;
  if (start[1] == '\0' && start[3] == '\0') return "UTF-16LE";
  if (start[0] == '\0' && start[2] == '\0') return "UTF-16BE";
  return std::nullopt;
}

class Utf8Source final : public ByteSource {
 public:
  Utf8Source(ByteSourcePtr source, std::string name, std::function<void()> on_guess)
      : source_(std::move(source)), name_(std::move(name)), on_guess_(std::move(on_guess)) {}
  ~Utf8Source() override {
    if (!converter_.has_value()) return;
    const DelayFork delay;
    iconv_close(*converter_);
  }

  Status Start(const std::optional<std::string>& given) {
    STARBIT_RETURN_IF_ERROR(ReadOnto(*source_, 4, undecoded_).status());
    const std::optional<std::string> encoding = given ? given : WideEncodingOf(undecoded_);
    if (!encoding.has_value()) return OkStatus();
    is_decided_ = true;
    if (SameName(*encoding, "UTF-8") || SameName(*encoding, "UTF8")) return OkStatus();
    return ConvertFrom(*encoding);
  }

  StatusOr<size_t> Read(std::span<char> target) override {
    size_t size = 0;
    while (size < target.size()) {
      STARBIT_ASSIGN_OR_RETURN(const size_t count, converter_.has_value()
                                                       ? ReadConverted(target.subspan(size))
                                                       : ReadUnchanged(target.subspan(size)));
      size += count;
      if (count == 0 && ended_ && undecoded_.empty()) break;
    }
    return size;
  }

 private:
  Status ConvertFrom(const std::string& encoding) {
    const DelayFork delay;  // A child would find the C library's lock on its converters held.
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    // After a slash come flags that make iconv drop or change characters.
    const bool is_open = reinterpret_cast<intptr_t>(converter) != -1;
    if (is_open) converter_ = converter;
    if (!is_open || encoding.empty() || encoding.find('/') != std::string::npos) {
      return InvalidArgument("there is no encoding ", QuoteString(encoding),
                             "; `iconv --list` names them");
    }
    encoding_ = encoding;
    return OkStatus();
  }

  // Stops before the first byte beyond ASCII while the encoding is open.
  StatusOr<size_t> ReadUnchanged(std::span<char> target) {
    size_t size = undecoded_.copy(target.data(), target.size());
    undecoded_.erase(0, size);
    if (size == 0) {
      STARBIT_ASSIGN_OR_RETURN(size, source_->Read(target));
      ended_ = size < target.size();
    }
    const std::string_view text(target.data(), size);
    if (is_decided_ || IsAllAscii(text)) return size;

    size_t ascii = 0;
    while (IsAllAscii(text.substr(ascii, 1))) ++ascii;
    undecoded_.insert(0, text.substr(ascii));
    STARBIT_ASSIGN_OR_RETURN(ended_, ReadOnto(*source_, kDecodeBytes, undecoded_));
    is_decided_ = true;
    if (!IsMostlyUtf8(std::string_view(undecoded_).substr(0, kDecodeBytes))) {
      STARBIT_RETURN_IF_ERROR(ConvertFrom("WINDOWS-1252"));
      on_guess_();
    }
    return ascii;
  }

  StatusOr<size_t> ReadConverted(std::span<char> target) {
    if (decoded_.empty()) STARBIT_RETURN_IF_ERROR(Convert());
    const size_t size = decoded_.copy(target.data(), target.size());
    decoded_.erase(0, size);
    return size;
  }

  Status Convert() {
    constexpr size_t kUsualGrowth = 4;
    constexpr size_t kMaxLetterBytes = 64;
    STARBIT_ASSIGN_OR_RETURN(ended_, ReadOnto(*source_, kDecodeBytes, undecoded_));
    decoded_.resize(kUsualGrowth * undecoded_.size() + 2 * kMaxLetterBytes);
    char* in = undecoded_.data();
    char* out = decoded_.data();
    size_t in_left = undecoded_.size();
    size_t out_left = decoded_.size() - kMaxLetterBytes;
    const bool stopped = iconv(*converter_, &in, &in_left, &out, &out_left) == SIZE_MAX;
    const bool failed = stopped && (errno == EILSEQ || (errno == EINVAL && ended_));
    out_left += kMaxLetterBytes;
    // Some converters hold a letter back, in case an accent follows.
    if (ended_ && in_left == 0) iconv(*converter_, nullptr, nullptr, &out, &out_left);
    decoded_.resize(decoded_.size() - out_left);
    undecoded_.erase(0, undecoded_.size() - in_left);
    if (!failed) return OkStatus();
    return DataLoss(name_, " is not valid ", encoding_, Remedy("name its true encoding"));
  }

  const ByteSourcePtr source_;
  const std::string name_;
  const std::function<void()> on_guess_;
  std::string encoding_;
  std::optional<iconv_t> converter_;
  std::string undecoded_;
  std::string decoded_;
  bool is_decided_ = false;
  bool ended_ = false;
};

}  // namespace

StatusOr<ByteSourcePtr> AsUtf8(ByteSourcePtr source, const std::optional<std::string>& encoding,
                               const std::string& name, std::function<void()> on_guess) {
  auto text = std::make_unique<Utf8Source>(std::move(source), name, std::move(on_guess));
  STARBIT_RETURN_IF_ERROR(text->Start(encoding));
  return text;
}

}  // namespace starbit
