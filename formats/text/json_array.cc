#include "formats/text/json_array.h"

#include <absl/strings/ascii.h>

namespace starbit {

Status JsonArrayLines::Convert(std::span<char> text) {
  for (char& byte : text) {
    if (in_string_) {
      if (byte == '\n')
        return InvalidArgument("a string of the JSON array is not closed in its line");
      in_string_ = is_escaped_ || byte != '"';
      is_escaped_ = !is_escaped_ && byte == '\\';
    } else if (absl::ascii_isspace(byte)) {
      byte = ' ';
    } else if (is_closed_) {
      return InvalidArgument("the file goes on after its JSON array");
    } else if (byte == '[' || byte == '{') {
      if (depth_++ == 0) byte = ' ';
    } else if (depth_ == 1 && (byte == ',' || byte == ']')) {
      is_closed_ = byte == ']';
      byte = '\n';
    } else if (depth_ > 1 && (byte == ']' || byte == '}')) {
      --depth_;
    } else {
      in_string_ = byte == '"';
    }
  }
  return OkStatus();
}

Status JsonArrayLines::CheckClosed() const {
  return is_closed_ ? OkStatus() : InvalidArgument("the file ends within its JSON array");
}

}  // namespace starbit
