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
        frame_(frame),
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
    if (screening_ != nullptr) screening_->release();
    --table_.running_lookups_;
    table_.spare_ = std::move(scratch_);
  }

  const HostValue& value(std::uint32_t path) { return reading_.value(path); }

  bool meets(const Family& family) {
    // A screen serves one look-up at a time.
    if (!family.screening || table_.running_lookups_ > 1)
      return meets(family.demands, family.demands.checks);
    if (family.demands.frame != now_) return false;
    if (screening_ != nullptr) screening_->release();
    screening_ = family.screening.get();
    if (screening_->passes(frame_, reading_)) return meets(family.demands, family.tensor_checks);
    std::exchange(screening_, nullptr)->release();
    return false;
  }

  /// With `failure`, it says why not.
  bool meets(const Demands& demands, const Numbers& checks, GuardFailure* failure = nullptr) {
    const auto spell = [this](const Source& source) { return table_.paths_.spell(source); };
    if (demands.frame != now_) {
      if (failure != nullptr) failure->guard = demands.frame.text();
      return false;
    }
    for (const std::uint32_t number : checks) {
      std::uint8_t& verdict = scratch_->verdicts[number];
      const PlacedCheck& placed = table_.checks_[number];
      if (verdict == kUnasked) verdict = holds(placed) ? kHolds : kFails;
      if (verdict == kHolds) continue;
      if (failure != nullptr) {
        const std::string subject = spell(placed.check.source);
        *failure = {placed.check.text(subject), "", subject + " is " + show(value(placed.path))};
      }
      return false;
    }
    for (const PlacedAliases& aliases : demands.aliases) {
      if (aliases.check.same ? are_same(aliases.paths) : are_distinct(aliases.paths)) continue;
      if (failure != nullptr) failure->guard = aliases.check.text(spell);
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

  /// Null for no value.
  const void* address_at(std::uint32_t path) {
    if (screening_ != nullptr) return screening_->address(path);
    return value(path) ? value(path)->address() : nullptr;
  }

  bool are_same(const Numbers& paths) {
    return std::all_of(paths.begin(), paths.end(), [&](std::uint32_t path) {
      return address_at(path) != nullptr && address_at(path) == address_at(paths[0]);
    });
  }

  /// A missing value is none of the others. The addresses go into a table that stays half empty.
  bool are_distinct(const Numbers& paths) {
    std::vector<const void*>& seen = scratch_->addresses;
    seen.assign(std::bit_ceil(2 * paths.size()), nullptr);
    for (const std::uint32_t path : paths) {
      const void* address = address_at(path);
      if (address == nullptr) continue;
      std::size_t slot = (reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15ULL) >> 32U;
      for (; seen[slot &= seen.size() - 1] != nullptr; ++slot) {
        if (seen[slot] == address) return false;
      }
      seen[slot] = address;
    }
    return true;
  }

  GuardTable& table_;
  const Frame& frame_;
  FrameCheck now_;
  Screening* screening_ = nullptr;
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
  for (const std::uint32_t path : place(guards.offsets)) paths_.want_offset(path);
  return demands;
}

GuardTable::Family& GuardTable::add_family(Demands demands) {
  Family& family = families_.emplace_back(std::move(demands), limit_);
  std::vector<const PlacedCheck*> checks;
  for (const std::uint32_t number : family.demands.checks) {
    checks.push_back(&checks_[number]);
    if (checks_[number].check.kind == ValueCheck::Kind::tensor)
      family.tensor_checks.push_back(number);
  }
  Numbers compared;
  for (const PlacedAliases& aliases : family.demands.aliases)
    compared.insert(compared.end(), aliases.paths.begin(), aliases.paths.end());
  family.screening = Screening::make(paths_, checks, compared);
  return family;
}

void GuardTable::file(Installed variant) {
  Demands demands = place(variant.guards);
  variant.input_paths = place(variant.inputs);
  const auto known = std::find_if(families_.begin(), families_.end(),
                                  [&](const Family& one) { return one.demands == demands; });
  Family& family = known != families_.end() ? *known : add_family(std::move(demands));
  family.programs.add(variant.program);
  family.members.push_back(static_cast<std::uint32_t>(installed_.size()));
  variant.family = &family;
  installed_.push_back(std::move(variant));
}

void GuardTable::require_no_lookup() const {
  if (running_lookups_ == 0) return;
  throw Error(ErrorKind::misuse, "the variants cannot change while guards are being checked");
}

bool GuardTable::add(TraceGuards guards, ShapeEnv& env, std::shared_ptr<void> payload,
                     const std::vector<Source>& inputs) {
  require_no_lookup();
  if (size() >= limit_) return false;
  Signature signature{.floats = guards.floats};
  for (const auto& [source, rank] : guards.tensors) signature.tensors.push_back({source, rank});
  for (const Source& source : guards.ints) signature.ints.push_back({source});
  file({std::move(guards), compile_guards(env, signature), std::move(payload), inputs, lookups_});
  return true;
}

std::vector<std::shared_ptr<void>> GuardTable::evict(std::uint64_t idle) {
  require_no_lookup();
  const auto is_idle = [&](const Installed& one) { return lookups_ - one.last_found >= idle; };
  if (std::none_of(installed_.begin(), installed_.end(), is_idle)) return {};
  // The others are filed again, so that no path and no check of a dropped variant is left.
  families_.clear();
  checks_.clear();
  checks_by_path_.clear();
  paths_.clear();
  spare_.reset();
  std::vector<std::shared_ptr<void>> dropped;
  for (Installed& variant : std::exchange(installed_, {})) {
    is_idle(variant) ? dropped.push_back(std::move(variant.payload)) : file(std::move(variant));
  }
  paths_.drop_unused_roots();
  return dropped;
}

std::shared_ptr<void> GuardTable::find(const Frame& frame, HostValues* inputs) {
  if (inputs != nullptr) inputs->clear();
  ++lookups_;
  Lookup lookup(*this, frame);
  for (const Family& family : families_) {
    if (!lookup.meets(family)) continue;
    const Variant* variant = family.programs.find(lookup.call(family.demands));
    if (variant == nullptr) continue;
    Installed& found = installed_[family.members[variant->index]];
    found.last_found = lookups_;
    if (inputs != nullptr) {
      inputs->reserve(found.input_paths.size());
      for (const std::uint32_t path : found.input_paths) inputs->push_back(lookup.value(path));
    }
    return found.payload;
  }
  return nullptr;
}

std::vector<GuardFailure> GuardTable::explain_miss(const Frame& frame) {
  Lookup lookup(*this, frame);
  std::vector<GuardFailure> failures;
  for (const Installed& variant : installed_) {
    const Demands& demands = variant.family->demands;
    if (!lookup.meets(demands, demands.checks, &failures.emplace_back())) continue;
    std::optional<GuardFailure> failure = variant.program.explain(lookup.call(demands));
    if (!failure) return {};
    failures.back() = std::move(*failure);
  }
  return failures;
}

}  // namespace symshape::frontend
