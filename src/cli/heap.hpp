#pragma once

namespace symshape::cli {

/// Asks for the heap in huge pages, where the system has them. A run is so short that the first
/// touches of small pages would take a third of it.
void use_huge_pages();

}  // namespace symshape::cli
