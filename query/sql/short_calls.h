#pragma once

// Calls that are only a short way to write other calls.

#include "query/sql/cursor.h"

namespace starbit {

// The call with these arguments, or the expression that it stands for.
const ast::Expr* SpellOutCall(Cursor& in, ast::Expr call, ast::ExprList args);

}  // namespace starbit
