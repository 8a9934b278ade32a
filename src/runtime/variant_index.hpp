#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/program.hpp"
#include "runtime/stretches.hpp"

// Finds the few variants that may accept a call. Programs that require the same quantity, such as
// `x.size(0) % 8`, to lie in different windows are told apart by computing it once.

namespace symshape::runtime {

/// Code whose last register is a quantity that some program tests.
struct Key {
  std::vector<Instruction> code;
  Arity arity;
  std::uint32_t id = 0;
};

/// A program rejects every call at which `key` lies outside `window`.
struct Requirement {
  const Key* key;
  Window window;
};

/// Gives equal code one `Key`, which never moves.
class KeyTable {
 public:
  /// Sorted by the keys' ids, one for each key.
  std::vector<Requirement> requirements(const Program& program);

 private:
  const Key* intern(std::vector<Instruction> code);

  std::deque<Key> keys_;
  std::unordered_map<std::string, const Key*> by_code_;
};

/// An immutable decision tree over the first variants of a cache.
class VariantIndex {
 public:
  /// `variants[i]` are the requirements of variant `i`.
  explicit VariantIndex(std::span<const std::vector<Requirement>> variants);

  /// In ascending order, all the variants that may accept `call`.
  std::span<const std::uint32_t> candidates(const Call& call) const;

 private:
  struct Branch {
    const Key* key = nullptr;  // None in a leaf.
    Stretches stretches;
    std::vector<Branch> children;  // One for each stretch of the key's values.
    std::vector<std::uint32_t> candidates;
  };

  static void split(Branch& branch, std::span<const std::vector<Requirement>> variants,
                    std::size_t& budget);

  Branch root_;
};

}  // namespace symshape::runtime
