#pragma once

// Marks what the shared library exports. Valid in C and C++.
#define STARBIT_EXPORT __attribute__((visibility("default")))
