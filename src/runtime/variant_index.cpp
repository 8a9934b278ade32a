#include "runtime/variant_index.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "runtime/fast.hpp"

namespace symshape::runtime {
namespace {

/// A quantity that takes more instructions is not worth computing twice.
constexpr std::size_t kMaxKeySize = 12;
/// A tree holds at most this many entries for each variant.
constexpr std::size_t kEntriesPerVariant = 32;

/// Appends the instructions that register `index` needs to `slice`, and gives its new number.
/// The order depends on the quantity alone, so that equal quantities get equal code.
std::optional<Register> copy_slice(const Program& program, Register index, std::size_t depth,
                                   std::vector<Instruction>& slice) {
  Instruction copy = program.code[index];
  if (depth > kMaxKeySize || copy.op == Op::big_constant || copy.op == Op::select) {
    return std::nullopt;
  }
  copy.window = {};
  for (Register* operand :
       {reads_a(copy.op) ? &copy.a : nullptr, reads_b(copy.op) ? &copy.b : nullptr}) {
    if (operand == nullptr) continue;
    const auto renumbered = copy_slice(program, *operand, depth + 1, slice);
    if (!renumbered) return std::nullopt;
    *operand = *renumbered;
  }
  if (slice.size() == kMaxKeySize) return std::nullopt;
  slice.push_back(copy);
  return static_cast<Register>(slice.size() - 1);
}

Arity arity_of(const std::vector<Instruction>& code) {
  Arity arity;
  for (const Instruction& instruction : code) {
    const std::size_t count = instruction.a + std::size_t{1};
    if (instruction.op <= Op::load_header) arity.tensors = std::max(arity.tensors, count);
    if (instruction.op == Op::load_int) arity.ints = std::max(arity.ints, count);
    if (instruction.op == Op::load_float) arity.floats = std::max(arity.floats, count);
  }
  return arity;
}

/// The variants that each stretch of one key's values leaves.
struct Partition {
  const Key* key = nullptr;
  std::vector<std::int64_t> starts;
  std::size_t entries = 0;
  /// How many candidates a variant shares its stretch with, on average.
  double crowding = 0;
};

/// `uses` are the requirements on one key, and `free` variants have none.
Partition partition(std::span<const Requirement> uses, std::size_t free) {
  std::vector<std::pair<std::int64_t, std::int64_t>> steps = {{Window().min, 0}};
  for (const Requirement& use : uses) {
    steps.emplace_back(use.window.min, 1);
    if (use.window.max() != Window().max()) steps.emplace_back(use.window.max() + 1, -1);
  }
  std::sort(steps.begin(), steps.end());

  Partition result{.key = uses.front().key};
  auto present = static_cast<std::int64_t>(free);
  double squares = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    present += steps[i].second;
    if (i + 1 < steps.size() && steps[i + 1].first == steps[i].first) continue;
    result.starts.push_back(steps[i].first);
    result.entries += static_cast<std::size_t>(present);
    squares += static_cast<double>(present) * static_cast<double>(present);
  }
  result.crowding = squares / static_cast<double>(result.entries);
  return result;
}

bool by_key(const Requirement& a, const Requirement& b) { return a.key->id < b.key->id; }

Window window_of(const std::vector<Requirement>& requirements, const Key* key) {
  const auto found =
      std::lower_bound(requirements.begin(), requirements.end(), Requirement{key, {}}, by_key);
  return found != requirements.end() && found->key == key ? found->window : Window();
}

std::optional<Partition> best_partition(const std::vector<std::uint32_t>& candidates,
                                        std::span<const std::vector<Requirement>> variants,
                                        std::size_t budget) {
  std::vector<Requirement> uses;
  for (const std::uint32_t candidate : candidates) {
    uses.insert(uses.end(), variants[candidate].begin(), variants[candidate].end());
  }
  std::sort(uses.begin(), uses.end(), by_key);

  std::optional<Partition> best;
  // A key must rule out a good share, or it costs more than it saves.
  double least = 0.8 * static_cast<double>(candidates.size());
  for (auto first = uses.begin(); first != uses.end();) {
    const auto last = std::upper_bound(first, uses.end(), *first, by_key);
    const std::span<const Requirement> of_key(first, last);
    Partition next = partition(of_key, candidates.size() - of_key.size());
    if (next.crowding < least && next.entries <= budget) {
      least = next.crowding;
      best = std::move(next);
    }
    first = last;
  }
  return best;
}

}  // namespace

const Key* KeyTable::intern(std::vector<Instruction> code) {
  std::string bytes;
  for (const Instruction& i : code) {
    const std::int64_t fields[] = {static_cast<std::int64_t>(i.op), i.a, i.b, i.k};
    bytes.append(reinterpret_cast<const char*>(fields), sizeof fields);
  }
  if (const auto found = by_code_.find(bytes); found != by_code_.end()) return found->second;
  const Arity arity = arity_of(code);
  keys_.push_back({std::move(code), arity, static_cast<std::uint32_t>(keys_.size())});
  return by_code_[std::move(bytes)] = &keys_.back();
}

std::vector<Requirement> KeyTable::requirements(const Program& program) {
  std::vector<Requirement> found;
  for (Register index = 0; index < program.guard_code_size; ++index) {
    std::vector<Instruction> slice;
    const Window& window = program.code[index].window;
    if (window == Window() || !copy_slice(program, index, 0, slice)) continue;
    found.push_back({intern(std::move(slice)), window});
  }
  for (const Pattern& pattern : program.patterns) {
    found.push_back({intern({{Op::load_header, pattern.tensor}}),
                     {static_cast<std::int64_t>(pattern.header), 0}});
    for_each_field(program, pattern, [&](Op load, std::uint32_t dim, Register expected) {
      if (program.code[expected].op != Op::constant) return;
      found.push_back({intern({{load, pattern.tensor, dim}}), {program.code[expected].k, 0}});
    });
  }
  std::stable_sort(found.begin(), found.end(), by_key);
  const auto same_key = [](const Requirement& a, const Requirement& b) { return a.key == b.key; };
  found.erase(std::unique(found.begin(), found.end(), same_key), found.end());
  return found;
}

VariantIndex::VariantIndex(std::span<const std::vector<Requirement>> variants) {
  root_.candidates.resize(variants.size());
  std::iota(root_.candidates.begin(), root_.candidates.end(), 0);
  std::size_t budget = kEntriesPerVariant * variants.size();
  split(root_, variants, budget);
}

void VariantIndex::split(Branch& branch, std::span<const std::vector<Requirement>> variants,
                         std::size_t& budget) {
  if (branch.candidates.size() <= 2) return;
  std::optional<Partition> best = best_partition(branch.candidates, variants, budget);
  if (!best) return;
  budget -= best->entries;
  branch.key = best->key;
  branch.stretches = Stretches(std::move(best->starts));
  branch.children.resize(branch.stretches.size());
  for (const std::uint32_t candidate : branch.candidates) {
    const Window window = window_of(variants[candidate], branch.key);
    const std::size_t last = branch.stretches.find(window.max());
    for (std::size_t i = branch.stretches.find(window.min); i <= last; ++i) {
      branch.children[i].candidates.push_back(candidate);
    }
  }
  for (Branch& child : branch.children) {
    if (child.candidates.size() < branch.candidates.size()) split(child, variants, budget);
  }
}

std::span<const std::uint32_t> VariantIndex::candidates(const Call& call) const {
  const Branch* branch = &root_;
  while (const Key* key = branch->key) {
    std::int64_t registers[kMaxKeySize];
    // A key that cannot be computed rules nothing out.
    if (!key->arity.fits(call) || execute(key->code, call, registers) != Outcome::accepted) break;
    branch = &branch->children[branch->stretches.find(registers[key->code.size() - 1])];
  }
  return branch->candidates;
}

}  // namespace symshape::runtime
