// Sources as Python text, in both directions.

#include <algorithm>
#include <charconv>
#include <symshape/source.hpp>
#include <vector>

#include "base/python_text.hpp"

namespace symshape {
namespace {

using detail::is_python_name;
using detail::python_quoted;
using Step = Source::Step;

/// The function that the last step of `source` is written as a call of, if any.
std::string_view opening(const Source& source) {
  if (source.step() == Step::type) return "type(";
  if (source.step() == Step::iterator_item) return "iterator_item(";
  return source.step() == Step::attribute && !is_python_name(source.name()) ? "getattr(" : "";
}

std::string slice_text(const Source::Slice& slice) {
  const auto part = [](std::optional<std::int64_t> end) { return end ? std::to_string(*end) : ""; };
  return part(slice.start) + ":" + part(slice.stop) + (slice.step ? ":" : "") + part(slice.step);
}

std::string last_step_text(const Source& source) {
  const std::string name(source.name());
  const std::string number = std::to_string(source.number());
  switch (source.step()) {
    case Step::named:
      return is_python_name(name) ? name : "N[" + python_quoted(name) + "]";
    case Step::local:
      return "L[" + python_quoted(name) + "]";
    case Step::global:
      return "G[" + python_quoted(name) + "]";
    case Step::constant:
      return "C[" + python_quoted(name) + "]";
    case Step::object:
      return "W[" + number + "]";
    case Step::random:
      return "R[" + number + "]";
    case Step::attribute:
      return is_python_name(name) ? "." + name : ", " + python_quoted(name) + ")";
    case Step::index:
      return "[" + number + "]";
    case Step::key:
      return "[" + python_quoted(name) + "]";
    case Step::source_key:
      return "[" + source.key().str() + "]";
    case Step::slice:
      return "[" + slice_text(source.slice()) + "]";
    case Step::iterator_item:
      return ", " + number + ")";
    case Step::type:
      return ")";
    case Step::ancestor:
      return ".__mro__[" + number + "]";
    case Step::cell_contents:
      return ".cell_contents";
    case Step::default_argument:
      return ".__defaults__[" + number + "]";
    case Step::keyword_default:
      return ".__kwdefaults__[" + python_quoted(name) + "]";
    case Step::size:
      return ".size(" + number + ")";
    case Step::stride:
      return ".stride(" + number + ")";
    case Step::storage_offset:
      return ".storage_offset()";
  }
  return {};
}

/// Each method gives no source where the text is of no known form.
class SourceReader {
 public:
  explicit SourceReader(std::string_view text) : rest_(text) {}

  Source whole() {
    const Source source = path(/*is_key=*/false);
    return rest_.empty() ? source : Source();
  }

 private:
  Source path(bool is_key) {
    std::vector<Step> open_calls;
    while (const auto call = take_opening()) open_calls.push_back(*call);
    Source source = root();
    while (source) {
      if (take(".")) {
        source = member(source);
      } else if (take("[")) {
        source = closed(subscript(source, is_key), "]");
      } else if (open_calls.empty()) {
        break;
      } else {
        source = closed(call(source, open_calls.back()), ")");
        open_calls.pop_back();
      }
    }
    return source;
  }

  std::optional<Step> take_opening() {
    if (take("type(")) return Step::type;
    if (take("getattr(")) return Step::attribute;
    if (take("iterator_item(")) return Step::iterator_item;
    return std::nullopt;
  }

  Source root() {
    if (const auto name = string_between("L[", "]")) return Source::local(*name);
    if (const auto name = string_between("G[", "]")) return Source::global(*name);
    if (const auto name = string_between("C[", "]")) return Source::constant(*name);
    if (const auto name = string_between("N[", "]")) return Source::named(*name);
    if (const auto number = number_between("W[", "]")) return Source::object(*number);
    if (const auto number = number_between("R[", "]")) return Source::random(*number);
    const std::string_view name = take_word();
    return is_python_name(name) ? Source::named(name) : Source();
  }

  Source member(const Source& source) {
    if (const auto dim = number_between("size(", ")")) return source.size(*dim);
    if (const auto dim = number_between("size()[", "]")) return source.size(*dim);
    if (const auto dim = number_between("stride(", ")")) return source.stride(*dim);
    if (const auto dim = number_between("stride()[", "]")) return source.stride(*dim);
    if (take("storage_offset()")) return source.storage_offset();
    if (const auto at = number_between("__mro__[", "]")) return source.ancestor(*at);
    if (const auto at = number_between("__defaults__[", "]")) return source.default_argument(*at);
    if (const auto key = string_between("__kwdefaults__[", "]"))
      return source.keyword_default(*key);
    const std::string_view name = take_word();
    if (name.empty()) return {};
    return name == "cell_contents" ? source.cell_contents() : source.attribute(name);
  }

  Source subscript(const Source& source, bool inside_key) {
    if (const auto key = detail::take_python_string(rest_)) return source.item(*key);
    Source::Slice slice;
    slice.start = take_number();
    if (take(":")) {
      slice.stop = take_number();
      if (take(":")) slice.step = take_number();
      return source.item(slice);
    }
    if (slice.start) return source.item(*slice.start);
    const Source key = inside_key ? Source() : path(/*is_key=*/true);
    return key ? source.item(key) : Source();
  }

  Source call(const Source& source, Step function) {
    if (function == Step::type) return source.type();
    if (function == Step::attribute) {
      const auto name = string_between(", ", "");
      return name ? source.attribute(*name) : Source();
    }
    const auto index = number_between(", ", "");
    return index ? source.iterator_item(*index) : Source();
  }

  Source closed(const Source& source, std::string_view end) {
    return take(end) ? source : Source();
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take_word() {
    const auto* end = std::find_if_not(rest_.begin(), rest_.end(), detail::is_name_character);
    const std::string_view word(rest_.begin(), end);
    rest_.remove_prefix(word.size());
    return word;
  }

  std::optional<std::int64_t> take_number() {
    std::int64_t number = 0;
    const auto read = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (read.ec != std::errc()) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(read.ptr - rest_.data()));
    return number;
  }

  // These two take nothing unless all three parts are there.
  std::optional<std::int64_t> number_between(std::string_view before, std::string_view after) {
    const std::string_view start = rest_;
    const auto number = take(before) ? take_number() : std::nullopt;
    if (number && take(after)) return number;
    rest_ = start;
    return std::nullopt;
  }

  std::optional<std::string> string_between(std::string_view before, std::string_view after) {
    const std::string_view start = rest_;
    auto text = take(before) ? detail::take_python_string(rest_) : std::nullopt;
    if (text && take(after)) return text;
    rest_ = start;
    return std::nullopt;
  }

  std::string_view rest_;
};

}  // namespace

Source Source::parse(std::string_view text) {
  const Source source = SourceReader(text).whole();
  return source ? source : named(text);
}

std::string Source::str() const {
  std::string text;
  std::vector<Source> prefixes;
  for (Source prefix = *this; prefix; prefix = prefix.parent()) {
    text += opening(prefix);
    prefixes.push_back(prefix);
  }
  for (auto prefix = prefixes.rbegin(); prefix != prefixes.rend(); ++prefix) {
    text += last_step_text(*prefix);
  }
  return text;
}

}  // namespace symshape
