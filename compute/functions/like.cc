#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/cancellation.h"
#include "compute/functions/function.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"

namespace starbit {
namespace {

constexpr size_t kNoMatch = std::string_view::npos;

// A pattern as the runs between its % signs. The first and last are tied to the ends of the text.
// Each other one takes its leftmost match, which is never worse than a later one, so nothing
// backtracks.
class LikePattern {
 public:
  static StatusOr<LikePattern> Compile(std::string_view pattern, std::string_view escape,
                                       bool ignore_case) {
    if (CountCharacters(escape) > 1) {
      return InvalidArgument("the ESCAPE of LIKE must be one character, not ", QuoteString(escape));
    }
    LikePattern result;
    std::string lower;
    bool escaped = false;
    for (size_t at = 0, end = 0; at < pattern.size(); at = end) {
      end = NextCharacter(pattern, at);
      const std::string_view character = pattern.substr(at, end - at);
      const bool is_plain = std::exchange(escaped, !escaped && character == escape);
      if (escaped) continue;
      if (!is_plain && character == "%") {
        result.runs_.emplace_back();
        continue;
      }
      Run& run = result.runs_.back();
      ++run.characters;
      if (!is_plain && character == "_") {
        run.bytes += kAnyCharacter;
        run.is_literal = false;
      } else if (ignore_case) {
        STARBIT_RETURN_IF_ERROR(ChangeCase(character, LetterCase::kLower, lower));
        run.bytes += lower;
      } else {
        run.bytes += character;
      }
    }
    if (escaped) {
      return InvalidArgument("the LIKE pattern ", QuoteString(pattern),
                             " ends with its escape character");
    }
    return result;
  }

  bool Matches(std::string_view text) const {
    const size_t head = runs_.front().MatchStart(text);
    if (head == kNoMatch) return false;
    if (runs_.size() == 1) return head == text.size();
    text.remove_prefix(head);
    const size_t tail = runs_.back().MatchEnd(text);
    if (tail == kNoMatch) return false;
    text.remove_suffix(tail);
    for (size_t i = 1; i + 1 < runs_.size(); ++i) {
      const size_t end = runs_[i].Find(text);
      if (end == kNoMatch) return false;
      text.remove_prefix(end);
    }
    return true;
  }

  // Whether a mismatch may only mean that the statement must stop.
  bool MayGiveUp() const {
    return runs_.size() > 2 && !std::ranges::all_of(runs_, &Run::is_literal);
  }

  // The longest plain text that a match must contain at no fixed place. May be empty.
  std::string_view FloatingText() const {
    std::string_view longest;
    for (size_t i = 1; i + 1 < runs_.size(); ++i) {
      if (runs_[i].is_literal && runs_[i].bytes.size() > longest.size()) longest = runs_[i].bytes;
    }
    return longest;
  }

 private:
  static constexpr char kAnyCharacter = '\xFF';  // No byte of UTF-8.

  static constexpr size_t kBytesBetweenChecks = size_t{1} << 20;

  struct Run {
    // The bytes that the run takes at the start of `text`, or kNoMatch.
    size_t MatchStart(std::string_view text) const {
      if (is_literal) return text.starts_with(bytes) ? bytes.size() : kNoMatch;
      size_t at = 0;
      for (const char byte : bytes) {
        if (at == text.size() || (byte != kAnyCharacter && byte != text[at])) return kNoMatch;
        at = byte == kAnyCharacter ? NextCharacter(text, at) : at + 1;
      }
      return at;
    }

    // Likewise at its end.
    size_t MatchEnd(std::string_view text) const {
      if (is_literal) return text.ends_with(bytes) ? bytes.size() : kNoMatch;
      size_t at = text.size();
      for (size_t i = 0; i < characters && at > 0; ++i) at = PreviousCharacter(text, at);
      return MatchStart(text.substr(at));
    }

    // Where the leftmost match ends, or kNoMatch. With `_` the time can reach the product of the
    // two lengths, so it gives up if the statement must stop.
    size_t Find(std::string_view text) const {
      if (is_literal) {
        const size_t at = FindText(text, bytes);
        return at == kNoMatch ? kNoMatch : at + bytes.size();
      }
      size_t unchecked_bytes = 0;
      for (size_t at = 0; at + bytes.size() <= text.size(); at = NextCharacter(text, at)) {
        if ((unchecked_bytes += bytes.size()) > kBytesBetweenChecks) {
          if (!CancellationScope::Check().ok()) break;
          unchecked_bytes = 0;
        }
        if (const size_t size = MatchStart(text.substr(at)); size != kNoMatch) return at + size;
      }
      return kNoMatch;
    }

    std::string bytes;
    size_t characters = 0;
    bool is_literal = true;
  };

  std::vector<Run> runs_ = {Run()};
};

// Texts from a table lie end to end, so one search for `needle` passes over many of them.
void MatchWhereFound(const LikePattern& pattern, std::string_view needle,
                     std::span<const std::string_view> texts, int64_t* out) {
  const auto end_of = [&](size_t row) { return texts[row].data() + texts[row].size(); };
  std::fill_n(out, texts.size(), 0);
  for (size_t row = 0, end = 0; row < texts.size(); row = end) {
    for (end = row + 1; end < texts.size() && texts[end].data() == end_of(end - 1);) ++end;
    for (; row + 1 < end; ++row) {
      const std::string_view rest(texts[row].data(), end_of(end - 1));
      const size_t at = FindText(rest, needle);
      if (at == kNoMatch) {
        row = end;
        break;
      }
      while (end_of(row) <= rest.data() + at) ++row;
      out[row] = pattern.Matches(texts[row]) ? 1 : 0;
    }
    if (row < end) out[row] = pattern.Matches(texts[row]) ? 1 : 0;
  }
}

Status Like(Operands args, bool ignore_case, Vector& result) {
  const OperandReader<std::string_view> texts(args[0]);
  const OperandReader<std::string_view> patterns(args[1]);
  const OperandReader<std::string_view> escapes(args.back());
  const bool is_constant = args[1].is_constant && args.back().is_constant;
  auto* out = result.mutable_data<int64_t>();
  std::optional<LikePattern> pattern;
  bool may_give_up = false;
  std::string lower;
  for (size_t i = 0; i < result.size(); ++i) {
    out[i] = 0;
    if (result.IsNull(i)) continue;
    if (!pattern || !is_constant) {
      const std::string_view escape = args.size() == 3 ? escapes[i] : "";
      STARBIT_ASSIGN_OR_RETURN(pattern, LikePattern::Compile(patterns[i], escape, ignore_case));
      may_give_up |= pattern->MayGiveUp();
      const std::string_view needle = pattern->FloatingText();
      if (is_constant && !ignore_case && !args[0].is_constant && needle.size() >= 3) {
        MatchWhereFound(*pattern, needle, {&texts[i], result.size() - i}, out + i);
        break;
      }
    }
    if (ignore_case) STARBIT_RETURN_IF_ERROR(ChangeCase(texts[i], LetterCase::kLower, lower));
    out[i] = pattern->Matches(ignore_case ? lower : texts[i]) ? 1 : 0;
  }
  return may_give_up ? CancellationScope::Check() : OkStatus();
}

bool LikeCanFail(const Expr& call) {
  if (call.args.size() == 2) return false;
  const Expr& pattern = *call.args[1];
  const Expr& escape = *call.args[2];
  return pattern.kind != ExprKind::kConstant || escape.kind != ExprKind::kConstant ||
         !LikePattern::Compile(pattern.value.As<std::string_view>(),
                               escape.value.As<std::string_view>(), false)
              .ok();
}

template <bool kIgnoreCase>
constexpr Function PatternOperator(std::string_view name) {
  constexpr TypeId kText = TypeId::kVarchar;
  return {.name = name,
          .min_args = 2,
          .max_args = 3,
          .bind = Signature<TypeId::kBoolean, kText, kText, kText>,
          .kernel = [](Operands args, Vector& result) { return Like(args, kIgnoreCase, result); },
          .can_fail = LikeCanFail,
          .notation = Notation::kMatch};
}

constexpr std::array kLikeFunctions = {PatternOperator<false>("like"),
                                       PatternOperator<true>("ilike")};

}  // namespace

std::span<const Function> LikeFunctions() { return kLikeFunctions; }

}  // namespace starbit
