#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "expr/node.hpp"

namespace symshape::detail {

/// A store whose `bytes` would pass this gives an error of kind `limit`. With the tables beside its
/// nodes, an environment takes up to four times as much, which bench/long_lived.py checks.
inline constexpr std::size_t kMaxStoreBytes = std::size_t{256} << 20;

/// Allocates and interns nodes exactly as they are given. `Arena` makes them canonical first.
/// An empty store owns no memory.
class NodeStore {
 public:
  NodeStore() = default;
  NodeStore(const NodeStore&) = delete;
  NodeStore& operator=(const NodeStore&) = delete;
  NodeStore(NodeStore&&) noexcept = default;
  NodeStore& operator=(NodeStore&& other) noexcept;
  ~NodeStore();

  std::size_t size() const { return count_; }
  /// With the charges, which keep it in proportion to the whole environment.
  std::size_t bytes() const { return bytes_ + charged_ + std::size_t{count_} * kNodeCharge; }
  /// Counts memory that the owner keeps beside the nodes.
  void charge(std::size_t bytes) { charged_ += bytes; }
  bool has_groups() const { return has_groups_; }
  /// Every node but the symbols, among nulls.
  std::span<const Expr> table() const { return table_; }
  /// Grows by about one for each word of each node that is asked for, whether or not it is new.
  std::uint64_t work() const { return work_; }

  /// While it lives, the store growing by more than `bytes` is an error of kind `limit`.
  class Allowance {
   public:
    Allowance(NodeStore& store, std::size_t bytes) : store_(store), outer_(store.ceiling_) {
      store.ceiling_ = std::min(outer_, store.bytes_ + bytes);
    }
    Allowance(const Allowance&) = delete;
    Allowance& operator=(const Allowance&) = delete;
    ~Allowance() { store_.ceiling_ = outer_; }

   private:
    NodeStore& store_;
    std::size_t outer_;
  };

  Expr symbol(std::string_view name, Type type, std::uint32_t index);
  /// An integer, or a boolean as 0 or 1.
  Expr constant(Type type, const Integer& value);
  Expr real(double value);
  Expr sum(std::span<const Expr> monomials, const Integer* coefficients, const Integer& constant);
  Expr operation(Kind kind, Type type, std::span<const Expr> operands);
  Expr group(Expr sum);

 private:
  static constexpr std::size_t kNodeCharge = 32;
  static constexpr std::size_t kSymbolCharge = 256;

  template <class Matches>
  Expr find(std::uint32_t hash, Matches matches) const;
  Node* create(Kind kind, Type type, std::uint32_t hash, std::span<const Expr> operands);
  Expr insert(Node* node);
  void grow_table();
  void add_block(std::size_t bytes);
  void* allocate(std::size_t bytes);
  void place(Integer* at, const Integer& value);

  std::vector<Expr> table_;  // Open addressing; its size is a power of two.
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::vector<Integer*> big_integers_;  // All that the blocks hold which needs a destructor.
  std::byte* next_ = nullptr;
  std::size_t room_ = 0;
  std::size_t bytes_ = 0;
  std::size_t charged_ = 0;
  std::size_t ceiling_ = kMaxStoreBytes;
  std::uint64_t work_ = 0;
  std::uint32_t count_ = 0;
  bool has_groups_ = false;
};

}  // namespace symshape::detail
