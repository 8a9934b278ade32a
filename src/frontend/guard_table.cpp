#include "frontend/guard_table.hpp"

#include <algorithm>
#include <bit>
#include <symshape/compile.hpp>
#include <unordered_set>

namespace symshape::frontend {

/// The questions that the variants ask of one frame.
class GuardTable::Lookup {
 public:
  Lookup(GuardTable& table, const Frame& frame)
      : table_(table),
        now_(frame),
        scratch_(table.spare_ ? std::move(table.spare_) : std::make_unique<Scratch>(table.paths_)),
        reading_(scratch_->reading) {
    reading_.begin(frame);
    scratch_->verdicts.assign(table.checks_.size(), kUnasked);
    ++table_.running_lookups_;
  }
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup() {
    reading_.end();
    --table_.running_lookups_;
    table_.spare_ = std::move(scratch_);
  }

  const HostValue& value(std::uint32_t path) { return reading_.value(path); }

  /// With `failure`, it says why not.
  bool meets(const Demands& demands, GuardFailure* failure = nullptr) {
    if (demands.frame != now_) {
      if (failure != nullptr) failure->guard = demands.frame.text();
      return false;
    }
    for (const std::uint32_t number : demands.checks) {
      std::uint8_t& verdict = scratch_->verdicts[number];
      const PlacedCheck& placed = table_.checks_[number];
      if (verdict == kUnasked) verdict = holds(placed) ? kHolds : kFails;
      if (verdict == kHolds) continue;
      if (failure != nullptr) {
        *failure = {placed.check.text, "",
                    placed.check.source.str() + " is " + show(value(placed.path))};
      }
      return false;
    }
    for (const PlacedAliases& aliases : demands.aliases) {
      if (aliases.check.same ? are_same(aliases.paths) : are_distinct(aliases.paths)) continue;
      if (failure != nullptr) failure->guard = aliases.check.text();
      return false;
    }
    if (demands.storage_paths.empty() || have_fitting_storages(demands)) return true;
    if (failure != nullptr) {
      for (const std::string& text : demands.storages.texts())
        failure->guard += (failure->guard.empty() ? "" : "; ") + text;
    }
    return false;
  }

  /// Of demands that are met, which fixes the kinds of the values.
  Call call(const Demands& demands) {
    Scratch& scratch = *scratch_;
    scratch.tensors.clear();
    scratch.ints.clear();
    scratch.floats.clear();
    for (const std::uint32_t path : demands.tensors) {
      const TensorFacts& facts = reading_.facts(path);
      scratch.tensors.push_back({facts.sizes.data(), facts.strides.data(), facts.storage_offset,
                                 static_cast<std::int32_t>(facts.sizes.size())});
    }
    for (const std::uint32_t path : demands.ints)
      scratch.ints.push_back(value(path)->scalar().as_int().concrete().value_or(0));
    for (const std::uint32_t path : demands.floats)
      scratch.floats.push_back(value(path)->scalar().as_float().concrete().value_or(0));
    return {scratch.tensors, scratch.ints, scratch.floats};
  }

 private:
  static constexpr std::uint8_t kUnasked = 0;
  static constexpr std::uint8_t kHolds = 1;
  static constexpr std::uint8_t kFails = 2;

  bool holds(const PlacedCheck& placed) {
    const HostObject* checked = value(placed.path).get();
    return placed.check.holds(checked, reading_.kind(placed.path)) &&
           (placed.check.kind != ValueCheck::Kind::tensor ||
            placed.check.holds(reading_.facts(placed.path)));
  }

  bool have_fitting_storages(const Demands& demands) {
    std::vector<std::shared_ptr<const HostTensor>> held;
    std::vector<const HostTensor*> tensors;
    for (const std::uint32_t path : demands.storage_paths) {
      if (!value(path) || !is_tensor(reading_.kind(path))) return false;
      tensors.push_back(held.emplace_back(value(path)->tensor()).get());
    }
    return demands.storages.accepts(tensors);
  }

  bool are_same(const Numbers& paths) {
    return std::all_of(paths.begin(), paths.end(), [&](std::uint32_t path) {
      return value(path) && value(path)->address() == value(paths[0])->address();
    });
  }

  /// A missing value is none of the others. The addresses go into a table that stays half empty.
  bool are_distinct(const Numbers& paths) {
    std::vector<const void*>& seen = scratch_->addresses;
    seen.assign(std::bit_ceil(2 * paths.size()), nullptr);
    for (const std::uint32_t path : paths) {
      if (!value(path)) continue;
      const void* address = value(path)->address();
      std::size_t slot = (reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15ULL) >> 32U;
      for (; seen[slot &= seen.size() - 1] != nullptr; ++slot) {
        if (seen[slot] == address) return false;
      }
      seen[slot] = address;
    }
    return true;
  }

  GuardTable& table_;
  FrameCheck now_;
  std::unique_ptr<Scratch> scratch_;
  Reading& reading_;
};

std::uint32_t GuardTable::place(const ValueCheck& check) {
  const std::uint32_t path = paths_.number_of(check.source);
  for (auto [known, end] = checks_by_path_.equal_range(path); known != end; ++known) {
    if (checks_[known->second].check == check) return known->second;
  }
  checks_.push_back({path, check});
  return checks_by_path_.emplace(path, static_cast<std::uint32_t>(checks_.size() - 1))->second;
}

GuardTable::Numbers GuardTable::place(const std::vector<Source>& sources) {
  Numbers numbers;
  for (const Source& source : sources) {
    if (!source) throw Error(ErrorKind::misuse, "an input needs a source");
    numbers.push_back(paths_.number_of(source));
  }
  return numbers;
}

GuardTable::Demands GuardTable::place(const TraceGuards& guards) {
  Demands demands{
      .frame = guards.frame, .ints = place(guards.ints), .floats = place(guards.floats)};
  std::unordered_set<Source> typed;
  for (const ValueCheck& check : guards.values) {
    if (check.fixes_type()) typed.insert(check.source);
  }
  for (const ValueCheck& check : guards.values) {
    if (check.kind != ValueCheck::Kind::present || !typed.contains(check.source))
      demands.checks.push_back(place(check));
  }
  std::sort(demands.checks.begin(), demands.checks.end(), [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(checks_[a].path, a) < std::pair(checks_[b].path, b);
  });
  for (const AliasCheck& check : guards.aliases)
    demands.aliases.push_back({check, place(check.sources)});
  demands.storages = guards.storages;
  for (const StorageGuard::Input& input : guards.storages.inputs)
    demands.storage_paths.push_back(paths_.number_of(input.source));
  for (const auto& tensor : guards.tensors)
    demands.tensors.push_back(paths_.number_of(tensor.first));
  return demands;
}

bool GuardTable::add(const TraceGuards& guards, ShapeEnv& env, std::shared_ptr<void> payload,
                     const std::vector<Source>& inputs) {
  if (running_lookups_ != 0)
    throw Error(ErrorKind::misuse, "a variant cannot be added while guards are being checked");
  if (size() >= limit_) return false;
  Signature signature{.floats = guards.floats};
  for (const auto& [source, rank] : guards.tensors) signature.tensors.push_back({source, rank});
  for (const Source& source : guards.ints) signature.ints.push_back({source});
  const GuardProgram program = compile_guards(env, signature);

  Demands demands = place(guards);
  Numbers input_paths = place(inputs);
  const auto known = std::find_if(families_.begin(), families_.end(),
                                  [&](const Family& one) { return one.demands == demands; });
  Family& family =
      known != families_.end() ? *known : families_.emplace_back(std::move(demands), limit_);
  family.inputs.push_back(std::move(input_paths));
  family.programs.add(program, std::move(payload));
  installed_.push_back({&family, program});
  return true;
}

std::shared_ptr<void> GuardTable::find(const Frame& frame, HostValues* inputs) {
  if (inputs != nullptr) inputs->clear();
  Lookup lookup(*this, frame);
  for (const Family& family : families_) {
    if (!lookup.meets(family.demands)) continue;
    const Variant* variant = family.programs.find(lookup.call(family.demands));
    if (variant == nullptr) continue;
    if (inputs != nullptr) {
      for (const std::uint32_t path : family.inputs[variant->index])
        inputs->push_back(lookup.value(path));
    }
    return variant->payload;
  }
  return nullptr;
}

std::vector<GuardFailure> GuardTable::explain_miss(const Frame& frame) {
  Lookup lookup(*this, frame);
  std::vector<GuardFailure> failures;
  for (const auto& [family, program] : installed_) {
    if (!lookup.meets(family->demands, &failures.emplace_back())) continue;
    std::optional<GuardFailure> failure = program.explain(lookup.call(family->demands));
    if (!failure) return {};
    failures.back() = std::move(*failure);
  }
  return failures;
}

}  // namespace symshape::frontend
