#pragma once

/// Marks what the shared library exports. Everything else is hidden.
#define SYMSHAPE_API __attribute__((visibility("default")))

/// Marks a member whose result points into its object, so that clang warns when that is a
/// temporary.
#if __has_cpp_attribute(clang::lifetimebound)
#define SYMSHAPE_BORROWS [[clang::lifetimebound]]
#else
#define SYMSHAPE_BORROWS
#endif
