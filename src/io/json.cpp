#include "io/json.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <symshape/error.hpp>

namespace symshape::io {
namespace {

std::string_view describe(JsonKind kind) {
  switch (kind) {
    case JsonKind::null:
      return "null";
    case JsonKind::boolean:
      return "true or false";
    case JsonKind::integer:
      return "an integer";
    case JsonKind::big_integer:
      return "an integer past 64 bits";
    case JsonKind::real:
      return "a float";
    case JsonKind::string:
      return "a string";
    case JsonKind::array:
      return "a list";
    case JsonKind::object:
      break;
  }
  return "an object";
}

/// The length of the value at the start of `text`, which has already parsed.
std::size_t value_length(std::string_view text) {
  if (text[0] != '"' && text[0] != '[' && text[0] != '{') {
    return text.find_first_of(",]} \t\r\n");
  }
  std::size_t depth = 0;
  std::size_t at = 0;
  do {
    const char c = text[at++];
    if (c == '"') {
      while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      ++at;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  } while (depth > 0);
  return at;
}

}  // namespace

double Json::as_double() const {
  if (is_real()) return node_->real;
  if (is_int()) return static_cast<double>(node_->integer);
  if (is_big_int()) return std::strtod(std::string(raw()).c_str(), nullptr);
  if (is_string()) {
    if (as_string() == "Infinity") return std::numeric_limits<double>::infinity();
    if (as_string() == "-Infinity") return -std::numeric_limits<double>::infinity();
    if (as_string() == "NaN") return std::numeric_limits<double>::quiet_NaN();
  }
  expected("a number");
}

std::int64_t Json::whole_real() const {
  constexpr double kFirstInexact = 0x1p53;
  if (!is_real() || node_->real != std::trunc(node_->real) ||
      std::abs(node_->real) >= kFirstInexact) {
    wrong_kind(JsonKind::integer);
  }
  return static_cast<std::int64_t>(node_->real);
}

std::string_view Json::raw() const {
  if (is_missing()) return "null";
  const std::string_view rest = document_->text_.substr(node_->offset);
  return rest.substr(0, value_length(rest));
}

void Json::lacks(std::string_view key) const {
  checked(JsonKind::object);
  fail("has no key `" + std::string(key) + "`");
}

Json Json::at(std::size_t index) const {
  if (index >= checked(JsonKind::array).size) fail("has no element " + std::to_string(index));
  return {document_, node_->children + index};
}

std::size_t Json::line() const { return is_missing() ? 0 : document_->line_at(node_->offset); }

std::string Json::path() const {
  std::string path;
  for (const JsonNode* parent = document_->root_; parent != node_;) {
    std::size_t index = parent->size - 1;
    while (parent->children[index].offset > node_->offset) --index;
    const JsonNode* child = parent->children + index;
    if (parent->kind == JsonKind::array) {
      path += "[" + std::to_string(index) + "]";
    } else {
      path.append(path.empty() ? "" : ".").append(child->key, child->key_size);
    }
    parent = child;
  }
  return path;
}

void Json::fail(std::string_view complaint) const {
  std::string subject = "a missing value ";
  if (!is_missing()) {
    subject = "line " + std::to_string(line()) + ": " +
              (node_ == document_->root_ ? "the record " : "`" + path() + "` ");
  }
  throw Error(ErrorKind::invalid_argument, subject.append(complaint));
}

void Json::expected(std::string_view what) const {
  fail("must be " + std::string(what) + ", not " + std::string(describe(kind())));
}

void Json::wrong_kind(JsonKind wanted) const {
  expected(is_big_int() && wanted == JsonKind::integer ? "an integer of 64 bits"
                                                       : describe(wanted));
}

std::size_t JsonDocument::line_at(std::size_t offset) const {
  const std::string_view before = text_.substr(0, offset);
  return first_line_ + static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n'));
}

}  // namespace symshape::io
