// Apart from utf8.cc, as simdjson's header takes seconds to compile.

#include <simdjson.h>

#include "starbit/text.h"

namespace starbit {

bool IsValidUtf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace starbit
