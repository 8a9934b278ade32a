#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/export.hpp>

namespace symshape {

namespace detail {
struct SourceNode;
}

/// Whose value a source fetches, which decides how it is guarded.
enum class SourceClass : std::uint8_t { local, global, module_state, constant, random };

/// A path that fetches a value again from a new call, such as `L['m'].w[0].size(1)`.
/// Sources are immutable, share their prefixes, belong to no environment, and are safe on any
/// thread. A default-constructed one is "no source": a step from it is no source either, it prints
/// as nothing, and asking for its parts is an error of kind `misuse`.
class SYMSHAPE_API Source {
 public:
  enum class Step : std::uint8_t {
    named,             ///< A root that prints as `x`, or as `N['x y']` if it is no identifier.
    local,             ///< `L['x']`
    global,            ///< `G['x']`
    constant,          ///< `C['x']`, a value that is never guarded.
    object,            ///< `W[3]`, an object that the host holds weakly under that number.
    random,            ///< `R[0]`, the nth random draw.
    attribute,         ///< `.name`, or `getattr(..., 'a name')`
    index,             ///< `[3]`
    key,               ///< `['name']`
    source_key,        ///< `[W[3]]`, the item whose key another source fetches.
    slice,             ///< `[1:5:2]`
    iterator_item,     ///< `iterator_item(..., 2)`, the nth item that an iterator has left.
    type,              ///< `type(...)`
    ancestor,          ///< `.__mro__[1]`
    cell_contents,     ///< `.cell_contents`
    default_argument,  ///< `.__defaults__[0]`
    keyword_default,   ///< `.__kwdefaults__['name']`
    size,              ///< `.size(1)`
    stride,            ///< `.stride(1)`
    storage_offset,    ///< `.storage_offset()`
  };

  struct Slice {
    std::optional<std::int64_t> start;
    std::optional<std::int64_t> stop;
    std::optional<std::int64_t> step;
    bool operator==(const Slice&) const = default;
  };

  Source() = default;
  static Source named(std::string_view name);
  /// `position` is that of the argument, and is no part of the source's identity.
  static Source local(std::string_view name, std::int64_t position = -1);
  static Source global(std::string_view name);
  static Source constant(std::string_view name);
  static Source object(std::int64_t number);
  static Source random(std::int64_t draw);
  /// The source that prints as `text`. Text of no known form gives a `named` root.
  static Source parse(std::string_view text);

  /// A tensor's `_base`, `grad` and inner tensors are attributes too.
  Source attribute(std::string_view name) const;
  Source item(std::int64_t index) const;
  Source item(std::string_view key) const;
  Source item(const Slice& slice) const;
  /// Throws `limit` if the path of `key` has such a step itself.
  Source item(const Source& key) const;
  Source iterator_item(std::int64_t index) const;
  Source type() const;
  Source ancestor(std::int64_t index) const;
  Source cell_contents() const;
  Source default_argument(std::int64_t index) const;
  Source keyword_default(std::string_view name) const;
  Source size(std::int64_t dim) const;
  Source stride(std::int64_t dim) const;
  Source storage_offset() const;
  /// An equal source whose class, and that of the paths through it, is `module_state`. A constant
  /// source stays constant.
  Source as_module_state() const;

  explicit operator bool() const { return node_ != nullptr; }
  /// The last step, with its name, number, slice or key where it has one.
  Step step() const;
  std::string_view name() const;
  std::int64_t number() const;
  Slice slice() const;
  Source key() const;
  /// The path without its last step; no source for a root.
  Source parent() const;
  Source root() const;
  /// A `named` root is local, and a weakly held object is global.
  SourceClass source_class() const;

  /// Python that fetches the value, with names and keys quoted so that they stay data.
  std::string str() const;
  std::size_t hash() const;
  bool operator==(const Source& other) const;

 private:
  friend struct detail::SourceNode;
  std::shared_ptr<const detail::SourceNode> node_;
};

}  // namespace symshape

template <>
struct std::hash<symshape::Source> {
  std::size_t operator()(const symshape::Source& source) const { return source.hash(); }
};
