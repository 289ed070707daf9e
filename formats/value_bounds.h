#pragma once

#include "base/value.h"

namespace starbit {

// What is known of one column in some rows of a file.
struct ValueBounds {
  static ValueBounds OfConstant(const Value& value) {
    return {value, value, value.is_null(), true};
  }

  Value min;  // Each is NULL if it is not known.
  Value max;
  bool may_have_nulls = true;
  bool is_constant = false;  // Every row is `min`, which may then be NULL.
};

}  // namespace starbit
