#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <symshape/variant_cache.hpp>
#include <unordered_map>
#include <utility>

#include "runtime/fast.hpp"
#include "runtime/variant_index.hpp"

namespace symshape {
namespace {

using runtime::MachineCode;
using runtime::Program;

/// One look-up remembers the answers of this many predicates; later ones are asked each time.
constexpr std::size_t kRememberedPredicates = 512;
/// A reader may still hold an old index, so none is freed. Past this many variants a new one is
/// built only after growth by a sixteenth, which keeps their memory linear.
constexpr std::size_t kAlwaysIndexed = 128;

struct Entry {
  Entry(Variant added, MachineCode::Function shared, std::vector<std::uint32_t> ids)
      : variant(std::move(added)),
        program(&runtime::ProgramAccess::program(variant.guards)),
        function(shared),
        predicate_ids(std::move(ids)) {}

  Variant variant;
  const Program* program;
  MachineCode::Function function;
  std::vector<std::uint32_t> predicate_ids;
  std::atomic<const Entry*> next = nullptr;
  mutable std::atomic<std::uint64_t> hits = 0;
};

/// What readers see. The variants that follow `entries.back()` are tried one by one.
struct Snapshot {
  std::vector<const Entry*> entries;
  runtime::VariantIndex index;
};

class PredicateAnswers {
 public:
  bool all_hold(const Entry& entry, const Call& call) {
    for (std::size_t i = 0; i < entry.predicate_ids.size(); ++i) {
      if (!holds(entry.predicate_ids[i], *entry.program->predicates[i], call)) return false;
    }
    return true;
  }

 private:
  bool holds(std::uint32_t id, const Predicate& predicate, const Call& call) {
    if (id >= kRememberedPredicates) return predicate.holds(call);
    if (!std::exchange(is_cleared_, true)) answers_.fill(Answer::unasked);
    if (answers_[id] == Answer::unasked)
      answers_[id] = predicate.holds(call) ? Answer::yes : Answer::no;
    return answers_[id] == Answer::yes;
  }

  enum class Answer : std::uint8_t { unasked, yes, no };
  /// Most look-ups ask no predicate, and clearing the answers would double their time.
  bool is_cleared_ = false;
  std::array<Answer, kRememberedPredicates> answers_;
};

const Entry* first_accepting(const Snapshot& snapshot, const Call& call) {
  PredicateAnswers answers;
  const auto accepts = [&](const Entry& entry) {
    return accepts_numbers(*entry.program, entry.function, call) && answers.all_hold(entry, call);
  };
  for (const std::uint32_t candidate : snapshot.index.candidates(call)) {
    if (accepts(*snapshot.entries[candidate])) return snapshot.entries[candidate];
  }
  const Entry* entry = snapshot.entries.back();
  while ((entry = entry->next.load(std::memory_order_acquire)) != nullptr && !accepts(*entry)) {
  }
  return entry;
}

}  // namespace

struct VariantCache::State {
  std::size_t limit = 0;
  std::atomic<const Snapshot*> current = nullptr;
  std::atomic<std::uint64_t> misses = 0;

  std::mutex mutex;  // Guards all that follows.
  std::deque<Entry> entries;
  std::deque<Snapshot> snapshots;
  std::vector<std::vector<runtime::Requirement>> requirements;
  runtime::KeyTable keys;
  std::unordered_map<const Predicate*, std::uint32_t> predicate_ids;
  /// Variants with the same code all run its first copy, which stays in the processor's caches.
  std::unordered_map<std::string_view, MachineCode::Function> functions;
  std::uint64_t refused = 0;

  void reindex() {
    std::vector<const Entry*> indexed;
    indexed.reserve(entries.size());
    for (const Entry& entry : entries) indexed.push_back(&entry);
    snapshots.push_back({std::move(indexed), runtime::VariantIndex(requirements)});
    current.store(&snapshots.back(), std::memory_order_release);
  }
};

VariantCache::VariantCache(std::size_t limit) : state_(std::make_unique<State>()) {
  state_->limit = limit;
}

VariantCache::~VariantCache() = default;

const Variant* VariantCache::add(GuardProgram guards, std::shared_ptr<void> payload) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  const std::size_t index = state.entries.size();
  if (index >= state.limit) {
    ++state.refused;
    return nullptr;
  }
  const Program& program = runtime::ProgramAccess::program(guards);
  std::vector<std::uint32_t> ids;
  for (const auto& predicate : program.predicates) {
    const auto next_id = static_cast<std::uint32_t>(state.predicate_ids.size());
    ids.push_back(state.predicate_ids.try_emplace(predicate.get(), next_id).first->second);
  }
  state.requirements.resize(index + 1);
  state.requirements[index] = state.keys.requirements(program);
  const MachineCode& code = program.machine_code;
  const auto copy = state.functions.find(code.bytes);
  Entry& entry = state.entries.emplace_back(
      Variant{std::move(guards), std::move(payload), index},
      copy != state.functions.end() ? copy->second : code.function, std::move(ids));
  if (index > 0) state.entries[index - 1].next.store(&entry, std::memory_order_release);
  state.functions.try_emplace(code.bytes, code.function);

  const std::size_t indexed = state.snapshots.empty() ? 0 : state.snapshots.back().entries.size();
  if (index < kAlwaysIndexed || index - indexed >= indexed / 16) state.reindex();
  return &entry.variant;
}

const Variant* VariantCache::find(const Call& call) const {
  const Snapshot* snapshot = state_->current.load(std::memory_order_acquire);
  const Entry* entry = snapshot != nullptr ? first_accepting(*snapshot, call) : nullptr;
  (entry != nullptr ? entry->hits : state_->misses).fetch_add(1, std::memory_order_relaxed);
  return entry != nullptr ? &entry->variant : nullptr;
}

std::vector<GuardFailure> VariantCache::explain_miss(const Call& call) const {
  std::vector<GuardFailure> failures;
  const Snapshot* snapshot = state_->current.load(std::memory_order_acquire);
  const Entry* entry = snapshot != nullptr ? snapshot->entries.front() : nullptr;
  for (; entry != nullptr; entry = entry->next.load(std::memory_order_acquire)) {
    std::optional<GuardFailure> failure = entry->variant.guards.explain(call);
    if (!failure) return {};
    failures.push_back(std::move(*failure));
  }
  return failures;
}

std::size_t VariantCache::size() const {
  const std::lock_guard lock(state_->mutex);
  return state_->entries.size();
}

std::size_t VariantCache::limit() const { return state_->limit; }

CacheCounts VariantCache::counts() const {
  const std::lock_guard lock(state_->mutex);
  CacheCounts counts{.misses = state_->misses.load(std::memory_order_relaxed),
                     .refused = state_->refused};
  for (const Entry& entry : state_->entries) {
    counts.hits.push_back(entry.hits.load(std::memory_order_relaxed));
  }
  return counts;
}

}  // namespace symshape
