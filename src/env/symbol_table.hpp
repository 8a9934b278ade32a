#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <symshape/shape_env.hpp>
#include <unordered_map>
#include <vector>

#include "expr/node.hpp"

namespace symshape::detail {

class Relocation;

enum class SymbolRole : std::uint8_t { hinted, duck, ephemeral, hintless, unbacked, loop };

struct SymbolEntry {
  Expr node = nullptr;
  SymbolRole role = SymbolRole::hinted;
  SymbolInfo info;
  /// How many records there were when it was declared.
  std::size_t records_before = 0;

  /// Whether only the library's own work knows it, so that no list of symbols shows it.
  bool is_hidden() const { return role == SymbolRole::ephemeral || role == SymbolRole::loop; }
  const Source& source() const { return info.is_float ? info.float_spec.source : info.spec.source; }
};

/// The live symbols of an environment, in order of creation. The arena also keeps undone ones.
class SymbolTable {
 public:
  const std::vector<SymbolEntry>& entries() const { return entries_; }
  const SymbolEntry* find(std::string_view name) const;
  /// Null for a symbol that was undone.
  const SymbolEntry* find(Expr symbol) const;
  /// The symbol that duck sizes of this value share, or null.
  Expr duck(std::int64_t hint) const;

  /// `wanted` if it is a free identifier, or for an empty one the next name for `role`.
  std::string choose_name(std::string_view wanted, SymbolRole role);
  void add(SymbolEntry&& entry);
  /// Keeps the first `size` symbols.
  void truncate(std::size_t size);
  /// The same table over the moved nodes. `all` are the old arena's symbols, undone ones too.
  SymbolTable relocated(const Relocation& moved, std::span<const Expr> all);
  /// Calls `visit` on each symbolic value that the entries hold.
  template <class Visit>
  void for_each_value(Visit visit) {
    for (SymbolEntry& entry : entries_) {
      visit(entry.info.value);
      visit(entry.info.float_value);
      if (entry.info.spec.min) visit(*entry.info.spec.min);
      if (entry.info.spec.max) visit(*entry.info.spec.max);
    }
  }

  /// Those in `expr`, in order of creation.
  std::vector<Expr> loop_variables(Expr expr) const;
  Dependence dependence(Expr expr) {
    return (expr->symbol_mask & unhinted_mask_) == 0 ? Dependence::hinted
                                                     : dependence_by_walk(expr);
  }

 private:
  void set_dependence(Expr symbol, Dependence dependence);
  Dependence dependence_by_walk(Expr expr);

  std::vector<SymbolEntry> entries_;
  /// The arena owns the names.
  boost::unordered_flat_map<std::string_view, std::uint32_t, std::hash<std::string_view>> places_;
  std::unordered_map<std::int64_t, Expr> ducks_;
  std::uint64_t unhinted_mask_ = 0;
  std::uint64_t loop_mask_ = 0;
  std::vector<std::optional<Dependence>> dependences_;  // By node id.
  std::uint32_t next_number_[3] = {};
};

}  // namespace symshape::detail
