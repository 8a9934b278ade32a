// The one file that includes simdjson: it walks a text once, into a tree of `JsonNode`.

#include <simdjson.h>
#include <utf8.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>
#include <span>
#include <symshape/error.hpp>
#include <utility>
#include <vector>

#include "io/json.hpp"
#include "io/json_store.hpp"

namespace symshape::io {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether a float that `from_chars` found out of range is too large, rather than too small.
bool overflows(std::string_view token) {
  const std::size_t exponent = token.find_first_of("eE");
  if (exponent != std::string_view::npos) return token[exponent + 1] != '-';
  return token[token[0] == '-' ? 1 : 0] != '0';
}

bool read_number(std::string_view token, JsonNode& node) {
  const char* last = token.data() + token.size();
  const auto as_integer = std::from_chars(token.data(), last, node.integer);
  if (as_integer.ptr == last) {
    node.kind = as_integer.ec == std::errc() ? JsonKind::integer : JsonKind::big_integer;
    return true;
  }
  node.kind = JsonKind::real;
  if (!is_digit(token.back()) && token != "NaN" && token != "Infinity" && token != "-Infinity") {
    return false;
  }
  const auto as_real = std::from_chars(token.data(), last, node.real);
  if (as_real.ec == std::errc::result_out_of_range) {
    const double size = overflows(token) ? std::numeric_limits<double>::infinity() : 0.0;
    node.real = token[0] == '-' ? -size : size;
  }
  return as_real.ptr == last;
}

inline bool read_atom(std::string_view token, JsonNode& node) {
  if (token == "null") {
    node.kind = JsonKind::null;
    return true;
  }
  if (token == "true" || token == "false") {
    node.kind = JsonKind::boolean;
    node.integer = token.size() == 4 ? 1 : 0;
    return true;
  }
  return !token.empty() && read_number(token, node);
}

/// Where the first string that holds a control character begins.
std::size_t first_broken_string(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('"', at)) != std::string_view::npos; ++at) {
    const std::size_t begin = at;
    for (++at; at < text.size() && text[at] != '"'; at += text[at] == '\\' ? 2 : 1) {
      if (static_cast<unsigned char>(text[at]) < ' ') return begin;
    }
  }
  return 0;
}

/// What one quick pass over a text tells.
struct Census {
  std::size_t values = 1;
  std::size_t tokens = 0;
  std::ptrdiff_t open_brackets = 0;
};

Census take_census(std::string_view text) {
  Census census;
  bool in_word = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const int opens = c == '[' || c == '{' ? 1 : (c == ']' || c == '}' ? -1 : 0);
    const bool starts_value = c == ',' || opens > 0;
    const bool is_mark = opens != 0 || c == ',' || c == ':' || c == '"';
    census.open_brackets += opens;
    const bool was_in_word = std::exchange(in_word, !is_mark && !is_json_space(c));
    census.values += starts_value ? 1 : 0;
    census.tokens += is_mark || (in_word && !was_in_word) ? 1 : 0;
    if (c != '"') continue;
    for (++at; at < text.size() && text[at] != '"'; at += text[at] == '\\' ? 2 : 1) {
    }
  }
  return census;
}

std::string_view key_of(const JsonNode& member) { return {member.key, member.key_size}; }

/// One bit that equal keys share, and that others seldom do. It spares most objects a hash table,
/// which is 3% of the time of a whole `replay`.
std::uint64_t key_bit(std::string_view key) {
  if (key.empty()) return 1;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(key[at]); };
  return std::uint64_t{1} << (7 * key.size() + byte(0) + 3 * byte(key.size() - 1)) % 64;
}

}  // namespace

class JsonDocument::Parser {
 public:
  explicit Parser(const JsonDocument& owner) : owner_(owner) {}

  const JsonNode* parse(std::string_view text) {
    text_ = text;
    offset_ = 0;
    store_.clear();
    find_escape(text.data());
    while (offset_ < text.size() && is_json_space(text[offset_])) ++offset_;
    if (offset_ == text.size()) broken("there is no text");
    if (text[offset_] != '{' && text[offset_] != '[') broken("expected `{`");
    refuse_too_many_values();

    ondemand::document document;
    check(parser_.iterate(text.data(), text.size(), text.size() + kJsonPadding).get(document));
    ondemand::value root;
    check(document.get_value().get(root));
    add(root, begin_value(root), {}, 0);
    const char* rest = nullptr;
    if (document.current_location().get(rest) == simdjson::SUCCESS) {
      offset_ = static_cast<std::size_t>(rest - text.data());
      misplaced("more text follows the end of the value");
    }
    return store_.pending().data();
  }

 private:
  /// A text that may hold too many values is counted first, since parsing takes many times its
  /// size.
  void refuse_too_many_values() const {
    if (text_.size() <= kMaxJsonValues) return;
    constexpr std::size_t kMostTokensPerValue = 5;
    const Census census = take_census(text_);
    if (std::max(census.values, census.tokens / kMostTokensPerValue) > kMaxJsonValues) {
      too_large("has more than 16,000,000 values");
    }
  }

  void find_escape(const char* from) {
    const auto start = static_cast<std::size_t>(from - text_.data());
    next_escape_ = text_.data() + std::min(text_.find('\\', start), text_.size());
  }

  /// The string from `begin` to the last quote before `next_token`. One without escapes is used
  /// where it stands, which saves a copy and fresh pages for it.
  template <class Unescape>
  std::string_view read_string(const char* begin, const char* next_token, Unescape unescape) {
    const char* end = next_token - 1;
    while (*end != '"') --end;
    if (end < next_escape_) return {begin, end};
    std::string_view string;
    check(unescape().get(string));
    find_escape(end);
    return string;
  }

  std::string_view begin_value(ondemand::value& value) {
    const std::string_view token = value.raw_json_token();
    offset_ = static_cast<std::size_t>(token.data() - text_.data());
    if (offset_ >= text_.size()) check(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    return token;
  }

  [[gnu::always_inline]] void add(ondemand::value& value, std::string_view token,
                                  std::string_view key, std::size_t depth) {
    JsonNode& node = store_.add();
    node.key = key.data();
    node.key_size = static_cast<std::uint32_t>(key.size());
    node.offset = static_cast<std::uint32_t>(offset_);

    const char first = token.front();
    if (first == '"') {
      const std::string_view string = read_string(token.data() + 1, token.data() + token.size(),
                                                  [&] { return unescaped(value); });
      node.kind = JsonKind::string;
      node.text = string.data();
      node.size = static_cast<std::uint32_t>(string.size());
      // Skipping a string, simdjson takes it for a key if a colon follows.
      if (token.data()[token.size()] == ':') misplaced("a colon is out of place");
    } else if (first == '{' || first == '[') {
      if (depth == kMaxJsonDepth) too_large("is nested more than 256 deep");
      node.kind = first == '{' ? JsonKind::object : JsonKind::array;
      const std::size_t place = store_.pending().size() - 1;
      first == '{' ? add_members(value, depth + 1) : add_elements(value, depth + 1);
      store_.close(place);
    } else {
      while (!token.empty() && is_json_space(token.back())) token.remove_suffix(1);
      if (!read_atom(token, node)) broken("expected a value");
    }
  }

  [[gnu::noinline]] static simdjson::simdjson_result<std::string_view> unescaped(
      ondemand::value value) {
    return value.get_string();
  }

  [[gnu::noinline]] void add_members(ondemand::value& value, std::size_t depth) {
    ondemand::object object;
    check(value.get_object().get(object));
    const std::size_t first = store_.pending().size();
    std::uint64_t key_bits = 0;
    std::uint64_t shared_bits = 0;
    for (auto result : object) {
      ondemand::field field;
      check(std::move(result).get(field));
      const std::string_view token = begin_value(field.value());
      const std::string_view key =
          read_string(field.key().raw(), token.data(), [&] { return field.unescaped_key(); });
      add(field.value(), token, key, depth);
      const std::uint64_t bit = key_bit(key);
      shared_bits |= key_bits & bit;
      key_bits |= bit;
    }
    if (shared_bits != 0) refuse_repeated_key(store_.pending().subspan(first));
  }

  /// Readers differ on which of the two values counts, so neither is taken.
  [[gnu::noinline]] void refuse_repeated_key(std::span<const JsonNode> members) {
    const std::size_t mask = std::bit_ceil(2 * members.size()) - 1;
    members_by_hash_.assign(mask + 1, nullptr);
    for (const JsonNode& member : members) {
      const std::string_view key = key_of(member);
      std::size_t at = std::hash<std::string_view>()(key) & mask;
      for (; members_by_hash_[at] != nullptr; at = (at + 1) & mask) {
        if (key_of(*members_by_hash_[at]) != key) continue;
        offset_ = member.offset;
        throw Error(ErrorKind::invalid_file, place() + "the key `" + std::string(key) +
                                                 "` comes twice in one object; remove one");
      }
      members_by_hash_[at] = &member;
    }
  }

  [[gnu::noinline]] void add_elements(ondemand::value& value, std::size_t depth) {
    ondemand::array array;
    check(value.get_array().get(array));
    for (auto result : array) {
      ondemand::value element;
      check(std::move(result).get(element));
      add(element, begin_value(element), {}, depth);
    }
  }

  void check(simdjson::error_code code) {
    if (code != simdjson::SUCCESS) report(code);
  }

  [[noreturn, gnu::cold]] void report(simdjson::error_code code) {
    switch (code) {
      case simdjson::MEMALLOC:
      case simdjson::CAPACITY:
        too_large("does not fit in memory");
      case simdjson::UTF8_ERROR:
        offset_ = utf8::find_invalid(text_);
        broken("the text is not UTF-8; save it as UTF-8");
      case simdjson::UNCLOSED_STRING:
      case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
        cut_short();
      case simdjson::UNESCAPED_CHARS:
        offset_ = first_broken_string(text_);
        broken("a string is not closed, or holds a line break or a control character");
      case simdjson::STRING_ERROR:
        broken("a string has a bad escape");
      default:
        misplaced("a comma, a colon, a quote or a bracket is missing or out of place");
    }
  }

  /// In a text that does not close, simdjson looks at the byte after it. No message may go by that.
  [[noreturn]] void misplaced(std::string_view cause) {
    if (take_census(text_).open_brackets > 0) cut_short();
    broken(cause);
  }

  [[noreturn]] void cut_short() {
    offset_ = text_.find_last_not_of(" \t\r\n") + 1;
    broken("it is cut short, or a quote or a bracket is not closed");
  }

  [[noreturn, gnu::cold]] void broken(std::string_view cause) const {
    std::string_view near = text_.substr(std::min(offset_, text_.size()), 24);
    near = near.substr(0, std::min(utf8::find_invalid(near), near.find_first_of("\r\n")));
    throw Error(ErrorKind::invalid_file,
                place() + "not valid JSON: " + std::string(cause) +
                    (near.empty() ? "" : " (near `" + std::string(near) + "`)"));
  }

  [[noreturn, gnu::cold]] void too_large(std::string_view cause) const {
    throw Error(ErrorKind::limit, place() + "the JSON " + std::string(cause));
  }

  std::string place() const { return "line " + std::to_string(owner_.line_at(offset_)) + ": "; }

  const JsonDocument& owner_;
  ondemand::parser parser_;
  JsonStore store_;
  std::vector<const JsonNode*> members_by_hash_;
  std::string_view text_;
  const char* next_escape_ = nullptr;  // The first backslash after the strings read, or the end.
  std::size_t offset_ = 0;             // Of the last value begun, which is where an error points.
};

JsonDocument::JsonDocument() : parser_(std::make_unique<Parser>(*this)) {}
JsonDocument::~JsonDocument() = default;

Json JsonDocument::parse(std::string_view text, std::size_t first_line) {
  copy_.assign(text).append(kJsonPadding, ' ');
  return parse_padded({copy_.data(), text.size()}, first_line);
}

Json JsonDocument::parse_padded(std::string_view text, std::size_t first_line) {
  text_ = text;
  first_line_ = first_line;
  root_ = parser_->parse(text);
  return {this, root_};
}

}  // namespace symshape::io
