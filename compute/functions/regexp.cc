// Regular expressions, by RE2, which takes linear time whatever the pattern.

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include <re2/re2.h>

#include "compute/functions/map_rows.h"
#include "compute/text/text.h"

namespace starbit {
namespace {

re2::StringPiece ToPiece(std::string_view text) { return {text.data(), text.size()}; }

struct Regexp {
  std::string pattern;
  std::string options;
  bool is_global = false;
  bool may_split_characters = false;
  std::unique_ptr<const RE2> compiled;
};

StatusOr<Regexp> CompileRegexp(std::string_view pattern, std::string_view options) {
  Regexp regexp{std::string(pattern), std::string(options)};
  RE2::Options settings(RE2::Quiet);
  for (const char option : options) {
    if (option == 'c' || option == 'i') {
      settings.set_case_sensitive(option == 'c');
    } else if (option == 's' || option == 'm' || option == 'n' || option == 'p') {
      settings.set_dot_nl(option == 's');
    } else if (option == 'l') {
      settings.set_literal(true);
    } else if (option == 'g') {
      regexp.is_global = true;
    } else {
      return InvalidArgument(
          "the options of a regular expression are c, i, l, m, n, p, s and g, not ",
          QuoteString(options));
    }
  }
  regexp.may_split_characters = pattern.find("\\B") != std::string_view::npos ||
                                pattern.find("\\C") != std::string_view::npos;
  regexp.compiled = std::make_unique<const RE2>(ToPiece(pattern), settings);
  if (regexp.compiled->ok()) return regexp;
  return InvalidArgument(QuoteString(pattern),
                         " is not a regular expression: ", regexp.compiled->error());
}

// Each thread keeps its last few, so that it compiles a constant once and shares no lock. The
// result is valid until the thread's next call.
StatusOr<const Regexp*> FindRegexp(std::string_view pattern, std::string_view options) {
  constexpr size_t kKeptRegexps = 16;
  thread_local std::vector<Regexp> recent;
  auto found = std::find_if(recent.begin(), recent.end(), [&](const Regexp& regexp) {
    return regexp.pattern == pattern && regexp.options == options;
  });
  if (found == recent.end()) {
    STARBIT_ASSIGN_OR_RETURN(Regexp regexp, CompileRegexp(pattern, options));
    if (recent.size() == kKeptRegexps) recent.pop_back();
    found = recent.insert(recent.end(), std::move(regexp));
  }
  std::rotate(recent.begin(), found, found + 1);
  return recent.data();
}

template <RE2::Anchor kAnchor>
StatusOr<bool> MatchesRegexp(std::string_view text, std::string_view pattern,
                             std::string_view options) {
  STARBIT_ASSIGN_OR_RETURN(const Regexp* regexp, FindRegexp(pattern, options));
  return regexp->compiled->Match(ToPiece(text), 0, text.size(), kAnchor, nullptr, 0);
}

// RE2 lets \B and \C match between the bytes of a character.
Status CheckWholeCharacters(const Regexp& regexp, std::string_view text, std::string_view result) {
  if (!regexp.may_split_characters || IsValidUtf8(result)) return OkStatus();
  return InvalidArgument("the regular expression ", QuoteString(regexp.pattern),
                         " matches within a character of ", QuoteString(text),
                         ", so the result would not be valid UTF-8; \\B and \\C work on bytes");
}

StatusOr<std::string_view> ExtractRegexp(std::string_view text, std::string_view pattern,
                                         int64_t group, std::string_view options) {
  std::array<re2::StringPiece, 10> groups;
  if (group < 0 || group >= std::ssize(groups)) {
    return InvalidArgument("the group of regexp_extract must be from 0 to 9, not ", group);
  }
  STARBIT_ASSIGN_OR_RETURN(const Regexp* regexp, FindRegexp(pattern, options));
  const bool matches = regexp->compiled->Match(ToPiece(text), 0, text.size(), RE2::UNANCHORED,
                                               groups.data(), static_cast<int>(group) + 1);
  if (!matches) return "";
  const std::string_view found(groups[group].data(), groups[group].size());
  STARBIT_RETURN_IF_ERROR(CheckWholeCharacters(*regexp, text, found));
  return found;
}

Status ReplaceRegexp(std::string_view text, std::string_view pattern, std::string_view replacement,
                     std::string_view options, std::string& out) {
  STARBIT_ASSIGN_OR_RETURN(const Regexp* regexp, FindRegexp(pattern, options));
  if (!regexp->compiled->CheckRewriteString(ToPiece(replacement), &out)) {
    return InvalidArgument("cannot replace with ", QuoteString(replacement), ": ", out);
  }
  out = text;
  if (regexp->is_global) {
    RE2::GlobalReplace(&out, *regexp->compiled, ToPiece(replacement));
  } else {
    RE2::Replace(&out, *regexp->compiled, ToPiece(replacement));
  }
  return CheckWholeCharacters(*regexp, text, out);
}

// A group that is left out is the whole match, and options that are left out are none.
template <auto kRow, TypeId kResult, TypeId... kParameters>
constexpr Function RegexpFunction(std::string_view name, size_t min_args,
                                  std::string_view alias = {}) {
  Function function = RowByRow<kRow, kResult, kParameters...>(name, {alias});
  function.min_args = min_args;
  function.kernel = [](Operands args, Vector& result) {
    constexpr std::array kTypes = {kParameters...};
    std::vector<Operand> all(args.begin(), args.end());
    while (all.size() < kTypes.size()) {
      const bool is_text = kTypes[all.size()] == TypeId::kVarchar;
      all.push_back(ConstantOperand(is_text ? Value::Varchar("") : Value::BigInt(0)));
    }
    return MapRows<kRow>(all, result);
  };
  return function;
}

bool MatchCanFail(const Expr& call) {
  const auto is_constant = [](const ExprPtr& arg) { return arg->kind == ExprKind::kConstant; };
  if (!std::all_of(call.args.begin() + 1, call.args.end(), is_constant)) return true;
  const std::string_view options =
      call.args.size() == 3 ? call.args[2]->value.As<std::string_view>() : "";
  return !FindRegexp(call.args[1]->value.As<std::string_view>(), options).ok();
}

template <RE2::Anchor kAnchor>
constexpr Function MatchFunction(std::string_view name, std::string_view alias = {}) {
  using enum TypeId;
  Function function =
      RegexpFunction<MatchesRegexp<kAnchor>, kBoolean, kVarchar, kVarchar, kVarchar>(name, 2,
                                                                                     alias);
  function.can_fail = MatchCanFail;
  return function;
}

constexpr auto kRegexpFunctions = [] {
  using enum TypeId;
  return std::to_array<Function>({
      MatchFunction<RE2::UNANCHORED>("regexp_matches", "regexp_like"),
      MatchFunction<RE2::ANCHOR_BOTH>("regexp_full_match"),
      RegexpFunction<ExtractRegexp, kVarchar, kVarchar, kVarchar, kBigInt, kVarchar>(
          "regexp_extract", 2),
      RegexpFunction<ReplaceRegexp, kVarchar, kVarchar, kVarchar, kVarchar, kVarchar>(
          "regexp_replace", 3),
  });
}();

}  // namespace

std::span<const Function> RegexpFunctions() { return kRegexpFunctions; }

}  // namespace starbit
