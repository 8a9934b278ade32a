#include "frontend/guard_table.hpp"

#include <algorithm>
#include <symshape/compile.hpp>
#include <unordered_set>

namespace symshape::frontend {

struct GuardTable::Reading {
  HostValues values;
  std::vector<TensorFacts> facts;
  std::vector<TensorRecord> tensors;
  std::vector<std::int64_t> ints;
  std::vector<double> floats;

  Call call() const { return {tensors, ints, floats}; }
};

namespace {

bool aliases_hold(bool same, const std::vector<std::size_t>& paths, const HostValues& values) {
  std::vector<const void*> addresses;
  addresses.reserve(paths.size());
  for (const std::size_t path : paths) {
    if (!values[path]) return false;
    addresses.push_back(values[path]->address());
  }
  std::sort(addresses.begin(), addresses.end(), std::less<>());
  if (same) return addresses.front() == addresses.back();
  return std::adjacent_find(addresses.begin(), addresses.end()) == addresses.end();
}

}  // namespace

Source GuardTable::hold(const HostValue& value) {
  std::size_t number = 0;
  while (number < held_.size() && !held_[number].matches(*value)) ++number;
  if (number == held_.size()) held_.emplace_back(value);
  return Source::object(static_cast<std::int64_t>(number));
}

HostValue GuardTable::take_step(const Frame& frame, const Source& source, const HostValue& parent,
                                const HostValue& key) const {
  const Source::Step step = source.step();
  if (step == Source::Step::object) {
    const auto number = static_cast<std::size_t>(source.number());
    return number < held_.size() ? held_[number].get() : nullptr;
  }
  if (step <= Source::Step::random) return frame.root(source);
  if (!parent) return nullptr;
  if (step == Source::Step::type) return parent->type();
  if (step != Source::Step::source_key) return parent->follow(source);
  return key && parent->kind() == HostKind::dict ? parent->lookup(*key) : nullptr;
}

std::size_t GuardTable::path_of(const Source& source) {
  if (const auto found = places_.find(source); found != places_.end()) return found->second;
  Path path{.source = source};
  if (source.parent()) path.parent = path_of(source.parent());
  if (source.step() == Source::Step::source_key) path.key = path_of(source.key());
  paths_.push_back(std::move(path));
  return places_[source] = paths_.size() - 1;
}

void GuardTable::read_numbers(const Path& path, const HostObject& value, Reading& reading) const {
  const HostKind kind = value.kind();
  if (path.tensor != kNone && (kind == HostKind::tensor || kind == HostKind::array)) {
    TensorFacts& facts = reading.facts[path.tensor];
    value.read_facts(facts);
    facts.strides.resize(facts.sizes.size(), 0);
    reading.tensors[path.tensor] = {facts.sizes.data(), facts.strides.data(), facts.storage_offset,
                                    static_cast<std::int32_t>(facts.sizes.size())};
  } else if (kind == HostKind::integer || kind == HostKind::floating ||
             kind == HostKind::symbolic_number) {
    const Value number = value.scalar();
    if (number.kind() == Value::Kind::integer && path.integer != kNone) {
      reading.ints[path.integer] = number.as_int().concrete().value_or(0);
    } else if (number.kind() == Value::Kind::floating && path.real != kNone) {
      reading.floats[path.real] = number.as_float().concrete().value_or(0);
    }
  }
}

GuardTable::Reading GuardTable::read(const Frame& frame) const {
  Reading reading{HostValues(paths_.size()), std::vector<TensorFacts>(tensor_count_),
                  std::vector<TensorRecord>(tensor_count_), std::vector<std::int64_t>(int_count_),
                  std::vector<double>(float_count_)};
  const HostValue nothing;
  // No step is taken from a value of a type that no variant expects, since it could run any code.
  std::vector<char> passable(paths_.size());
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    const Path& path = paths_[i];
    if (path.parent != kNone && passable[path.parent] == 0) continue;
    const HostValue& value = reading.values[i] =
        take_step(frame, path.source, path.parent == kNone ? nothing : reading.values[path.parent],
                  path.key == kNone ? nothing : reading.values[path.key]);
    if (value) read_numbers(path, *value, reading);
    bool expected = path.open;
    for (const Slot<ValueCheck>& slot : path.checks) {
      const bool holds = slot.check.holds(
          value.get(), path.tensor == kNone ? nullptr : &reading.facts[path.tensor]);
      reading.ints[slot.place] = holds ? 1 : 0;
      expected = expected || (holds && slot.check.fixes_type());
    }
    passable[i] = value && expected ? 1 : 0;
  }
  for (const auto& [aliases, place] : aliases_) {
    reading.ints[place] = aliases_hold(aliases.check.same, aliases.paths, reading.values) ? 1 : 0;
  }
  const FrameCheck now(frame);
  for (const auto& [check, place] : frames_) reading.ints[place] = check == now ? 1 : 0;
  return reading;
}

std::vector<GuardTable::Requirement> GuardTable::place_checks(const TraceGuards& guards,
                                                              const Frame& frame) {
  const Reading traced = read(frame);
  const auto held = [&](std::size_t place) {
    return place < traced.ints.size() && traced.ints[place] == 1;
  };
  const auto place = [&](auto& slots, auto&& is_same, auto&& check) {
    for (const auto& slot : slots) {
      if (is_same(slot)) return slot.place;
    }
    slots.push_back({check, int_count_});
    return int_count_++;
  };

  std::vector<Requirement> requirements;
  requirements.push_back(
      {place(
           frames_, [&](const auto& slot) { return slot.check == guards.frame; }, guards.frame),
       guards.frame.text()});
  std::unordered_set<Source> typed;
  for (const ValueCheck& check : guards.values) {
    if (check.fixes_type()) typed.insert(check.source);
  }
  const auto reach = [&](const Source& source) {
    const std::size_t path = path_of(source);
    for (std::size_t up = paths_[path].parent; up != kNone; up = paths_[up].parent) {
      if (!typed.contains(paths_[up].source)) paths_[up].open = true;
    }
    return path;
  };
  for (const ValueCheck& check : guards.values) {
    if (check.kind == ValueCheck::Kind::present && typed.contains(check.source)) continue;
    const std::size_t path = reach(check.source);
    const auto is_same = [&](const auto& slot) {
      return slot.check.kind == check.kind && held(slot.place);
    };
    requirements.push_back({place(paths_[path].checks, is_same, check), check.text, path});
  }
  for (const AliasCheck& check : guards.aliases) {
    Aliases aliases{check, {}};
    for (const Source& source : check.sources) aliases.paths.push_back(reach(source));
    requirements.push_back(
        {place(
             aliases_, [&](const auto& slot) { return slot.check.check == check; }, aliases),
         check.text()});
  }
  return requirements;
}

bool GuardTable::add(const TraceGuards& guards, ShapeEnv& env, const Frame& frame,
                     std::shared_ptr<void> payload) {
  if (cache_.size() >= cache_.limit()) return false;
  std::vector<Requirement> requirements = place_checks(guards, frame);
  Signature signature;
  const auto entry = [](auto& entries, std::size_t& place, std::size_t& count) -> auto& {
    if (place == kNone) place = count++;
    if (entries.size() <= place) entries.resize(place + 1);
    return entries[place];
  };
  for (Requirement& required : requirements) {
    entry(signature.ints, required.place, int_count_) = {Source::named(required.text), 1};
  }
  for (const auto& [source, rank] : guards.tensors) {
    const std::size_t path = path_of(source);
    entry(signature.tensors, paths_[path].tensor, tensor_count_) = {source, rank};
  }
  for (const Source& source : guards.ints) {
    const std::size_t path = path_of(source);
    entry(signature.ints, paths_[path].integer, int_count_) = {source};
  }
  for (const Source& source : guards.floats) {
    const std::size_t path = path_of(source);
    entry(signature.floats, paths_[path].real, float_count_) = source;
  }
  GuardProgram program = compile_guards(env, signature);
  installed_.push_back({program, std::move(requirements)});
  return cache_.add(std::move(program), std::move(payload)) != nullptr;
}

std::shared_ptr<void> GuardTable::find(const Frame& frame) const {
  const Reading reading = read(frame);
  const Variant* variant = cache_.find(reading.call());
  return variant != nullptr ? variant->payload : nullptr;
}

std::vector<GuardFailure> GuardTable::explain_miss(const Frame& frame) const {
  const Reading reading = read(frame);
  std::vector<GuardFailure> failures;
  for (const Installed& variant : installed_) {
    const auto failed = std::find_if(
        variant.requirements.begin(), variant.requirements.end(),
        [&](const Requirement& required) { return reading.ints[required.place] != 1; });
    if (failed == variant.requirements.end()) {
      std::optional<GuardFailure> failure = variant.program.explain(reading.call());
      if (!failure) return {};
      failures.push_back(std::move(*failure));
    } else if (failed->path == kNone) {
      failures.push_back({failed->text, "", ""});
    } else {
      failures.push_back(
          {failed->text, "",
           paths_[failed->path].source.str() + " is " + show(reading.values[failed->path])});
    }
  }
  return failures;
}

}  // namespace symshape::frontend
