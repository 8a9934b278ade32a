#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crossref/dice.hpp"
#include "io/json.hpp"

namespace symshape::fuzz {

/// Changes one value of a JSON text and leaves it JSON, so that mutations get past the parser.
class JsonMutator {
 public:
  using TextMutator = std::function<std::string(std::string)>;

  /// The values in `seeds` become replacements for others of the same key.
  JsonMutator(const std::vector<std::string>& seeds, TextMutator mutate_text);

  /// Changes `text`, or the JSON on one of its lines. Gives nothing if it finds none.
  std::optional<std::string> mutate(std::string text, test::Dice& dice);

 private:
  struct Place {
    io::Json value;
    std::string_view key;  ///< Of the nearest object that holds it.
    bool is_member;
  };

  bool collect(std::string_view padded_text);
  void collect(const Place& place);
  std::string replacement(const Place& place, test::Dice& dice);
  std::string changed_string(const Place& place, test::Dice& dice);
  std::string changed_children(io::Json container, test::Dice& dice);

  TextMutator mutate_text_;
  io::JsonDocument document_;
  std::vector<Place> places_;
  std::map<std::string, std::vector<std::string>, std::less<>> values_by_key_;
  std::vector<std::string> members_;
};

}  // namespace symshape::fuzz
