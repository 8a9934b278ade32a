#include "graph/stored_values.hpp"

#include "graph/srepr.hpp"

namespace symshape::graph {

StoredValues::StoredValues(ShapeEnv& env, const Program& program) : env_(&env), program_(&program) {
  for (const InputSymbol& symbol : program.symbols) meanings_.emplace(symbol.name, symbol.name);
}

const std::string& StoredValues::text_of(StoredInt number) const {
  return program_->expressions[static_cast<std::size_t>(number.value)].text;
}

Value StoredValues::parse(const std::string& text, Value::Kind kind, const Source& source,
                          bool is_size) {
  std::string ours;
  std::size_t copied = 0;
  for (auto mention = find_symbol(text); mention; mention = find_symbol(text, mention->end)) {
    auto meaning = meanings_.find(mention->name);
    if (meaning == meanings_.end()) {
      const bool alone = as_symbol(text).has_value();
      SymbolSpec spec{.source = alone ? source : Source()};
      if (alone && is_size) spec.min = 0;
      std::string name = mention->is_float ? env_->float_symbol("", {.source = spec.source}).str()
                                           : env_->unbacked("", spec).str();
      meaning = meanings_.emplace(mention->name, std::move(name)).first;
    }
    ours.append(text, copied, mention->begin - copied);
    copied = mention->end;
    if (meaning->first == meaning->second) {
      ours.append(text, mention->begin, mention->end - mention->begin);
    } else {
      ours.append("(").append(meaning->second).append(")");
    }
  }
  ours.append(text, copied);
  if (kind == Value::Kind::boolean) return env_->parse_bool(ours);
  if (kind == Value::Kind::floating) return env_->parse_float(ours);
  return env_->parse_int(ours);
}

Value StoredValues::number(StoredInt number, Value::Kind kind, const Source& source, bool is_size) {
  auto found = parsed_.find(number.value);
  if (found == parsed_.end()) {
    found = parsed_.emplace(number.value, parse(text_of(number), kind, source, is_size)).first;
  }
  return found->second;
}

Value StoredValues::make(Slot slot) {
  const SlotInfo& info = program_->slots[slot];
  const Stored& stored = *info.stored;
  if (info.kind != Value::Kind::tensor) {
    if (stored.numbers.empty()) return stored.constant;
    return number(stored.numbers[0], info.kind, Source::named(info.name), false);
  }
  if (stored.kind != TensorKind::strided) {
    throw Error(ErrorKind::unsupported, "`" + info.name + "` has the layout " +
                                            std::string(name(stored.kind)) + ", not strided");
  }
  Layout layout;
  const std::size_t rank = stored.rank();
  for (std::size_t i = 0; i < stored.numbers.size(); ++i) {
    const StoredInt entry = stored.numbers[i];
    SymInt value = entry.value;
    if (entry.symbolic) {
      const Source source = stored.source(Source::named(info.name), i);
      value = number(entry, Value::Kind::integer, source, i < rank).as_int();
    }
    if (entry.symbolic ? i < rank && !env_->try_check(value >= 0) : entry.value < 0) {
      throw Error(ErrorKind::invalid_file,
                  stored.source(Source::named(info.name), i).str() + " is negative");
    }
    if (i == 2 * rank) {
      layout.offset = value;
    } else {
      (i < rank ? layout.sizes : layout.strides).push_back(value);
    }
  }
  Tensor tensor(std::move(layout), stored.dtype, stored.device);
  if (stored.requires_grad) tensor.set(TensorFlag::requires_grad);
  return tensor;
}

void StoredValues::learn_number(StoredInt number, const Value& inferred) {
  if (!number.symbolic || !inferred.is_number()) return;
  const std::string_view text = text_of(number);
  const std::optional<SymbolMention> symbol = find_symbol(text);
  if (!symbol || meanings_.contains(symbol->name)) return;
  // An unbacked boolean is stored as an integer that equals 1.
  const bool is_flag =
      text.substr(0, symbol->begin) == "Equality(" && text.substr(symbol->end) == ", Integer(1))";
  if (!is_flag && !as_symbol(text)) return;
  meanings_.emplace(symbol->name, inferred.kind() == Value::Kind::floating
                                      ? inferred.as_float().str()
                                      : inferred.as_int().str());
}

void StoredValues::learn(Slot slot, const Value& inferred) {
  const SlotInfo& info = program_->slots[slot];
  if (!info.stored || info.stored->numbers.empty()) return;
  const std::vector<StoredInt>& numbers = info.stored->numbers;
  if (info.kind != Value::Kind::tensor) return learn_number(numbers[0], inferred);
  const std::size_t rank = info.stored->rank();
  if (!inferred.is_tensor() || inferred.as_tensor().sizes().size() != rank) return;
  const Layout& layout = inferred.as_tensor().layout();
  for (std::size_t i = 0; i < rank; ++i) learn_number(numbers[i], layout.sizes[i]);
  for (std::size_t i = 0; i < rank; ++i) learn_number(numbers[rank + i], layout.strides[i]);
  learn_number(numbers.back(), layout.offset);
}

bool StoredValues::knows_symbols_of(Slot slot) const {
  for (const StoredInt number : program_->slots[slot].stored->numbers) {
    if (!number.symbolic || parsed_.contains(number.value)) continue;
    const std::string& text = text_of(number);
    for (auto mention = find_symbol(text); mention; mention = find_symbol(text, mention->end)) {
      if (!meanings_.contains(mention->name)) return false;
    }
  }
  return true;
}

}  // namespace symshape::graph
