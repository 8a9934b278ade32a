#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace symshape::io {

inline constexpr std::size_t kMaxJsonDepth = 256;
inline constexpr std::size_t kMaxJsonValues = 16'000'000;
/// How many readable bytes `JsonDocument::parse_padded` needs after its text.
inline constexpr std::size_t kJsonPadding = 64;

inline bool is_json_space(int c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

enum class JsonKind : std::uint8_t {
  null,
  boolean,
  integer,
  big_integer,  ///< Past 64 bits; kept as text.
  real,         ///< Has a point or an exponent, or is a bare `NaN` or `Infinity`.
  string,
  array,
  object,
};

/// One value. A container's children lie side by side.
struct JsonNode {
  const char* key;
  union {
    std::int64_t integer;
    double real;
    const char* text;
    const JsonNode* children;
  };
  std::uint32_t key_size;
  std::uint32_t size;    // Of the text, or the number of children.
  std::uint32_t offset;  // In the document's text.
  JsonKind kind;
};

class JsonDocument;

/// A view of one value, valid until its document parses again. A default one is *missing*.
/// An accessor of the wrong kind throws `invalid_argument`, naming the line and the path.
class Json {
 public:
  class Iterator {
   public:
    Iterator(const JsonDocument* document, const JsonNode* node)
        : document_(document), node_(node) {}
    Json operator*() const { return {document_, node_}; }
    void operator++() { ++node_; }
    bool operator==(const Iterator& other) const { return node_ == other.node_; }

   private:
    const JsonDocument* document_;
    const JsonNode* node_;
  };

  /// The children of a container, for a `for` loop.
  struct Children {
    Iterator first;
    Iterator last;
    std::size_t count;
    Iterator begin() const { return first; }
    Iterator end() const { return last; }
    std::size_t size() const { return count; }
  };

  Json() = default;
  Json(const JsonDocument* document, const JsonNode* node) : document_(document), node_(node) {}

  /// Whether there is a value other than `null`.
  explicit operator bool() const { return kind() != JsonKind::null; }
  bool is_missing() const { return node_ == nullptr; }
  /// `null` for a missing value.
  JsonKind kind() const { return node_ != nullptr ? node_->kind : JsonKind::null; }
  bool is_bool() const { return kind() == JsonKind::boolean; }
  /// An integer that fits 64 bits.
  bool is_int() const { return kind() == JsonKind::integer; }
  bool is_big_int() const { return kind() == JsonKind::big_integer; }
  bool is_real() const { return kind() == JsonKind::real; }
  bool is_string() const { return kind() == JsonKind::string; }
  bool is_array() const { return kind() == JsonKind::array; }
  bool is_object() const { return kind() == JsonKind::object; }

  bool as_bool() const { return checked(JsonKind::boolean).integer != 0; }
  /// Also takes `2.0`, as some tools write whole numbers.
  std::int64_t as_int() const { return is_int() ? node_->integer : whole_real(); }
  /// Any number, or one of the strings `"NaN"`, `"Infinity"` and `"-Infinity"`.
  double as_double() const;
  std::string_view as_string() const {
    const JsonNode& node = checked(JsonKind::string);
    return {node.text, node.size};
  }
  /// The value as it is written in the document, which is how to read a big integer.
  std::string_view raw() const;

  /// The elements of an array. A missing or null value has none.
  Children items() const { return children(JsonKind::array); }
  /// The values of an object, each with its `key()`. A missing or null value has none.
  Children members() const { return children(JsonKind::object); }
  std::string_view key() const { return {node_->key, node_->key_size}; }

  /// The member `key`, or a missing value. A missing or null value has no members.
  Json find(std::string_view key) const {
    for (const Json member : members()) {
      if (member.key() == key) return member;
    }
    return {};
  }
  /// The member `key`, which must be there, though it may be null.
  Json at(std::string_view key) const {
    const Json member = find(key);
    if (member.is_missing()) lacks(key);
    return member;
  }
  /// An element that must be there.
  Json at(std::size_t index) const;

  std::size_t line() const;
  /// Throws `invalid_argument`: "line 3: `a.b[2]` " and then `complaint`.
  [[noreturn]] void fail(std::string_view complaint) const;
  /// Fails with "must be `what`, not a string".
  [[noreturn]] void expected(std::string_view what) const;

 private:
  const JsonNode& checked(JsonKind wanted) const {
    if (kind() != wanted) wrong_kind(wanted);
    return *node_;
  }
  Children children(JsonKind wanted) const {
    if (!*this) return {{document_, node_}, {document_, node_}, 0};
    const JsonNode& node = checked(wanted);
    return {{document_, node.children}, {document_, node.children + node.size}, node.size};
  }
  [[noreturn]] void wrong_kind(JsonKind wanted) const;
  [[noreturn]] void lacks(std::string_view key) const;
  std::int64_t whole_real() const;
  std::string path() const;

  const JsonDocument* document_ = nullptr;
  const JsonNode* node_ = nullptr;
};

/// Parses one object or array at a time, and reuses its memory for the next.
class JsonDocument {
 public:
  JsonDocument();
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  /// Parses a copy of `text`, which starts at line `first_line` of its file.
  /// Throws `invalid_file` for what is not JSON, and `limit` past the limits above.
  Json parse(std::string_view text, std::size_t first_line = 1);
  /// The same without a copy: `text` must outlive the values, and be followed by `kJsonPadding`
  /// readable bytes.
  Json parse_padded(std::string_view text, std::size_t first_line = 1);

 private:
  friend class Json;
  class Parser;
  std::size_t line_at(std::size_t offset) const;

  std::unique_ptr<Parser> parser_;
  std::string copy_;
  std::string_view text_;
  std::size_t first_line_ = 1;
  const JsonNode* root_ = nullptr;
};

}  // namespace symshape::io
