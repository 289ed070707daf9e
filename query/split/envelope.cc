#include "query/split/envelope.h"

#include <xxhash.h>

namespace starbit {
namespace {

std::string_view MarkOf(EnvelopeKind kind) {
  return kind == EnvelopeKind::kFragment ? "SBFR" : "SBRS";
}

std::string_view NounOf(EnvelopeKind kind) {
  return kind == EnvelopeKind::kFragment ? "fragment" : "result of a step";
}

}  // namespace

ByteWriter StartEnvelope(EnvelopeKind kind) {
  ByteWriter envelope;
  envelope.Raw(MarkOf(kind));
  envelope.Fixed(kEnvelopeVersion);
  return envelope;
}

std::string SealEnvelope(ByteWriter envelope) {
  envelope.Fixed<uint64_t>(XXH3_64bits(envelope.bytes().data(), envelope.bytes().size()));
  return envelope.Finish();
}

StatusOr<std::string_view> OpenEnvelope(EnvelopeKind kind, std::string_view bytes) {
  ByteReader in(bytes);
  if (in.Raw(MarkOf(kind).size()) != MarkOf(kind)) return Malformed(kind, "it is something else");
  const auto version = in.Fixed<uint32_t>();
  if (in.rest().size() < sizeof(uint64_t)) return Malformed(kind, "it is cut short");
  if (version != kEnvelopeVersion) {
    return FailedPrecondition("the ", NounOf(kind), " has version ", version,
                              ", and this Starbit reads version ", kEnvelopeVersion,
                              Remedy("install the same release on every machine"));
  }
  const std::string_view body = in.Raw(in.rest().size() - sizeof(uint64_t));
  if (in.Fixed<uint64_t>() != XXH3_64bits(bytes.data(), bytes.size() - sizeof(uint64_t))) {
    return Malformed(kind, "checksum mismatch");
  }
  return body;
}

Status Malformed(EnvelopeKind kind, std::string_view cause) {
  return InvalidArgument("malformed ", NounOf(kind), ": ", cause);
}

}  // namespace starbit
