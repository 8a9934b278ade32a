#include "fuzz/json_mutator.hpp"

#include <symshape/registry.hpp>

#include "fuzz/target.hpp"
#include "io/json_writer.hpp"

namespace symshape::fuzz {
namespace {

std::string json_string(std::string_view text) {
  std::string json;
  io::JsonWriter(json).value(text);
  return json;
}

std::string member_text(io::Json member) {
  return json_string(member.key()) + ":" + std::string(member.raw());
}

std::string edge_value(test::Dice& dice) {
  if (dice.chance(60)) return std::to_string(dice.below(14) - 3);
  return dice.pick({"64", "65", "1000", "2147483648", "4294967296", "4611686018427387904",
                    "9223372036854775807", "-9223372036854775808", "18446744073709551616", "0.5",
                    "1e308", "NaN", "-Infinity", "null", "true", "false", "[]", "{}", "\"\""});
}

}  // namespace

JsonMutator::JsonMutator(const std::vector<std::string>& seeds, TextMutator mutate_text)
    : mutate_text_(std::move(mutate_text)) {
  for (const std::string& seed : seeds) {
    const std::string padded = seed + std::string(io::kJsonPadding, ' ');
    if (!collect({padded.data(), seed.size()})) continue;
    for (const Place& place : places_) {
      values_by_key_[std::string(place.key)].emplace_back(place.value.raw());
      if (place.is_member) members_.push_back(member_text(place.value));
    }
  }
}

bool JsonMutator::collect(std::string_view padded_text) {
  places_.clear();
  return succeeds([&] { collect({document_.parse_padded(padded_text), "", false}); });
}

void JsonMutator::collect(const Place& place) {
  places_.push_back(place);
  if (place.value.is_object()) {
    for (const io::Json member : place.value.members()) collect({member, member.key(), true});
  } else if (place.value.is_array()) {
    for (const io::Json item : place.value.items()) collect({item, place.key, false});
  }
}

std::optional<std::string> JsonMutator::mutate(std::string text, test::Dice& dice) {
  const std::size_t size = text.size();
  text.append(io::kJsonPadding, '\n');
  if (!collect({text.data(), size})) {
    const std::size_t line = text.rfind('\n', dice.below(std::ssize(text))) + 1;
    const std::size_t begin = text.find('{', line);
    if (begin >= size || !collect({&text[begin], text.find('\n', begin) - begin})) return {};
  }
  const Place place = dice.among(places_);
  const std::string_view old = place.value.raw();
  text.replace(old.data() - text.data(), old.size(), replacement(place, dice));
  text.resize(text.size() - io::kJsonPadding);
  return text;
}

std::string JsonMutator::replacement(const Place& place, test::Dice& dice) {
  const auto known = values_by_key_.find(place.key);
  if (known != values_by_key_.end() && dice.chance(25)) return dice.among(known->second);
  if (dice.chance(20)) {
    for (int tries = 0; tries < 100; ++tries) {
      const Place other = dice.among(places_);
      if (other.key == place.key) return std::string(other.value.raw());
    }
  }
  if (dice.chance(8)) return edge_value(dice);
  if (place.value.is_string()) return json_string(changed_string(place, dice));
  if (place.value.is_bool()) return place.value.as_bool() ? "false" : "true";
  const bool is_container = place.value.is_object() || place.value.is_array();
  return is_container ? changed_children(place.value, dice) : edge_value(dice);
}

std::string JsonMutator::changed_string(const Place& place, test::Dice& dice) {
  static const std::vector<const Operator*> operators = Registry::aten().operators();
  const std::string_view text = place.value.as_string();
  const std::size_t name = text.find("aten.");
  if (name != std::string_view::npos && dice.chance(80)) {
    return std::string(text.substr(0, name)) + dice.among(operators)->name();
  }
  return mutate_text_(std::string(text));
}

std::string JsonMutator::changed_children(io::Json container, test::Dice& dice) {
  const bool is_object = container.is_object();
  std::vector<std::string> children;
  for (const io::Json child : is_object ? container.members() : container.items()) {
    children.push_back(is_object ? member_text(child) : std::string(child.raw()));
  }
  const auto at = children.begin() + dice.below(std::ssize(children));
  if (children.empty() || dice.chance(50)) {
    children.insert(at, is_object          ? dice.among(members_)
                        : children.empty() ? edge_value(dice)
                                           : dice.among(children));
  } else if (dice.chance(70)) {
    children.erase(at);
  } else {
    std::swap(*at, children.back());
  }
  std::string text = is_object ? "{" : "[";
  for (const std::string& child : children) text += (text.size() > 1 ? "," : "") + child;
  return text + (is_object ? "}" : "]");
}

}  // namespace symshape::fuzz
