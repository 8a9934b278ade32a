#include "expr/node_store.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <new>
#include <symshape/error.hpp>
#include <utility>

namespace symshape::detail {
namespace {

constexpr std::size_t kFirstBlock = 4096;
constexpr std::size_t kLargestBlock = 1 << 20;
constexpr std::size_t kFirstTable = 128;

class Hash {
 public:
  Hash(Kind kind, Type type)
      : state_(static_cast<std::uint64_t>(kind) << 56 | static_cast<std::uint64_t>(type) << 48) {}
  void add(std::uint64_t word) { state_ = (std::rotl(state_, 29) ^ word) * 0x9E3779B97F4A7C15; }
  std::uint32_t value() const { return static_cast<std::uint32_t>(state_ >> 32); }

 private:
  std::uint64_t state_;
};

bool has_operands(Expr node, std::span<const Expr> operands) {
  if (node->size != operands.size()) return false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (node->operand(i) != operands[i]) return false;
  }
  return true;
}

bool can_fail(Kind kind, std::span<const Expr> operands) {
  switch (kind) {
    case Kind::floordiv:
    case Kind::mod:
    case Kind::pow:
    case Kind::shift_right:
      return !operands[1]->is_constant();
    case Kind::floor:
    case Kind::ceil:
    case Kind::trunc:
    case Kind::round:
    case Kind::to_real:
    case Kind::truediv:
    case Kind::real_div:
    case Kind::real_floordiv:
    case Kind::real_mod:
    case Kind::real_pow:
    case Kind::real_round:
      return true;
    default:
      return kind >= Kind::real_sqrt && kind <= Kind::real_log2;
  }
}

[[noreturn]] void refuse_depth() {
  throw Error(ErrorKind::limit,
              "an expression nests deeper than " + std::to_string(kMaxDepth) + " operations");
}

void put(std::vector<Expr>& table, Expr node) {
  const std::size_t mask = table.size() - 1;
  std::size_t slot = node->hash & mask;
  while (table[slot] != nullptr) slot = (slot + 1) & mask;
  table[slot] = node;
}

}  // namespace

NodeStore::~NodeStore() {
  for (Integer* const integer : big_integers_) integer->~Integer();
}

NodeStore& NodeStore::operator=(NodeStore&& other) noexcept {
  // The integers must go before the blocks that hold them, as in the destructor.
  std::destroy_at(this);
  return *std::construct_at(this, std::move(other));
}

template <class Matches>
Expr NodeStore::find(std::uint32_t hash, Matches matches) const {
  if (table_.empty()) return nullptr;
  const std::size_t mask = table_.size() - 1;
  for (std::size_t slot = hash & mask;; slot = (slot + 1) & mask) {
    const Expr node = table_[slot];
    if (node == nullptr || (node->hash == hash && matches(node))) return node;
  }
}

void NodeStore::add_block(std::size_t bytes) {
  const std::size_t size = std::max(bytes, std::clamp(bytes_, kFirstBlock, kLargestBlock));
  if (this->bytes() + size > kMaxStoreBytes) {
    throw Error(ErrorKind::limit, "this environment is full: it may take at most 1 GB of memory");
  }
  if (bytes_ + size > ceiling_) throw Error(ErrorKind::limit, "the expression is too large");
  blocks_.push_back(std::make_unique_for_overwrite<std::byte[]>(size));
  next_ = blocks_.back().get();
  room_ = size;
  bytes_ += size;
}

inline void* NodeStore::allocate(std::size_t bytes) {
  bytes = (bytes + alignof(Node) - 1) / alignof(Node) * alignof(Node);
  if (bytes > room_) add_block(bytes);
  room_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

inline void NodeStore::place(Integer* at, const Integer& value) {
  new (at) Integer(value.small());
  if (value.is_small()) return;
  big_integers_.push_back(at);
  bytes_ += value.bit_length() / 8;
  if (bytes_ > ceiling_ || bytes() > kMaxStoreBytes)
    room_ = 0;  // So that the next node is refused.
  *at = value;
}

Node* NodeStore::create(Kind kind, Type type, std::uint32_t hash, std::span<const Expr> operands) {
  unsigned depth = 0;
  for (const Expr operand : operands) depth = std::max<unsigned>(depth, operand->depth);
  if (depth >= kMaxDepth) refuse_depth();
  auto* const node = new (allocate(sizeof(Node) + operands.size_bytes())) Node{};
  auto* copies = reinterpret_cast<Expr*>(node + 1);
  node->kind = kind;
  node->type = type;
  node->partial = can_fail(kind, operands);
  node->has_real = type == Type::real;
  node->depth = static_cast<std::uint16_t>(depth + 1);
  node->hash = hash;
  node->size = static_cast<std::uint32_t>(operands.size());
  node->operand_data = copies;
  if (type == Type::boolean) node->cached_negation = nullptr;

  std::uint64_t weight = 1;
  for (const Expr operand : operands) {
    *copies++ = operand;
    weight += operand->weight;
    node->partial |= operand->partial;
    node->has_real |= operand->has_real;
    if (operand->symbol_mask == 0) continue;
    const bool agrees = node->symbol_mask == 0 || node->sole_symbol == operand->sole_symbol;
    node->sole_symbol = agrees ? operand->sole_symbol : nullptr;
    node->symbol_mask |= operand->symbol_mask;
  }
  node->weight = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(weight, std::numeric_limits<std::uint32_t>::max()));
  return node;
}

void NodeStore::grow_table() {
  std::vector<Expr> larger(std::max(kFirstTable, std::bit_ceil(4 * std::size_t{count_})));
  for (const Expr old : table_) {
    if (old != nullptr) put(larger, old);
  }
  table_ = std::move(larger);
}

inline Expr NodeStore::insert(Node* node) {
  if (2 * std::size_t{count_} >= table_.size()) grow_table();
  node->id = count_++;
  put(table_, node);
  return node;
}

Expr NodeStore::symbol(std::string_view name, Type type, std::uint32_t index) {
  Node* const node = create(Kind::symbol, type, 0, {});
  auto* const view = static_cast<std::string_view*>(allocate(sizeof(name) + name.size()));
  auto* const characters = reinterpret_cast<char*>(view + 1);
  std::copy(name.begin(), name.end(), characters);
  node->name_data = new (view) std::string_view(characters, name.size());
  charge(kSymbolCharge);
  node->index = index;
  node->symbol_mask = std::uint64_t{1} << (index % 64);
  node->sole_symbol = node;
  node->id = count_++;
  return node;
}

Expr NodeStore::constant(Type type, const Integer& value) {
  Hash hash(Kind::constant, type);
  hash.add(value.hash());
  const Expr found = find(hash.value(), [&](Expr node) {
    return node->is_constant() && node->type == type && node->value == value;
  });
  if (found) return found;
  Node* const node = create(Kind::constant, type, hash.value(), {});
  place(&node->value, value);
  return insert(node);
}

Expr NodeStore::real(double value) {
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  const auto bits = std::bit_cast<std::uint64_t>(value);
  Hash hash(Kind::constant, Type::real);
  hash.add(bits);
  hash.add(0);  // Doubles differ in their high bits, which one round does not spread.
  const Expr found = find(hash.value(), [&](Expr node) {
    return node->is_constant() && node->type == Type::real &&
           std::bit_cast<std::uint64_t>(node->real) == bits;
  });
  if (found) return found;
  Node* const node = create(Kind::constant, Type::real, hash.value(), {});
  node->real = value;
  return insert(node);
}

Expr NodeStore::sum(std::span<const Expr> monomials, const Integer* coefficients,
                    const Integer& constant) {
  Hash hash(Kind::sum, Type::integer);
  hash.add(constant.hash());
  for (std::size_t i = 0; i < monomials.size(); ++i) {
    hash.add(coefficients[i].hash() ^ std::uint64_t{monomials[i]->id} << 24);
    if (!coefficients[i].is_small()) work_ += coefficients[i].bit_length() / 8;
  }
  work_ += 2 * monomials.size();
  const Expr found = find(hash.value(), [&](Expr node) {
    return node->kind == Kind::sum && node->value == constant && has_operands(node, monomials) &&
           std::equal(coefficients, coefficients + monomials.size(), node->coefficient_data);
  });
  if (found) return found;
  Node* const node = create(Kind::sum, Type::integer, hash.value(), monomials);
  auto* const copies = static_cast<Integer*>(allocate(monomials.size() * sizeof(Integer)));
  for (std::size_t i = 0; i < monomials.size(); ++i) place(copies + i, coefficients[i]);
  node->coefficient_data = copies;
  place(&node->value, constant);
  return insert(node);
}

Expr NodeStore::operation(Kind kind, Type type, std::span<const Expr> operands) {
  Hash hash(kind, type);
  for (const Expr operand : operands) hash.add(operand->id);
  work_ += operands.size();
  const Expr found = find(
      hash.value(), [&](Expr node) { return node->kind == kind && has_operands(node, operands); });
  return found ? found : insert(create(kind, type, hash.value(), operands));
}

Expr NodeStore::group(Expr sum) {
  Hash hash(Kind::product, Type::integer);
  hash.add(sum->id);
  const Expr found =
      find(hash.value(), [&](Expr node) { return node->is_group() && node->operand(0) == sum; });
  if (found) return found;
  Node* const node = create(Kind::product, Type::integer, hash.value(), {&sum, 1});
  std::uint64_t leaves = 0;
  IdSpan span = sum->operand(0)->span();
  for (const Expr term : sum->operands()) {
    leaves += term->leaves();
    span = {std::min(span.first, term->span().first), std::max(span.last, term->span().last)};
  }
  node->index = static_cast<std::uint32_t>(std::min<std::uint64_t>(leaves, UINT32_MAX));
  node->span_data = span;
  has_groups_ = true;
  return insert(node);
}

}  // namespace symshape::detail
