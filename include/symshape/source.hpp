#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <symshape/export.hpp>

namespace symshape {

namespace detail {
struct SourceNode;
}

/// A path that fetches a value again from a new call, such as `L['m'].w[0].size(1)`.
/// Sources are immutable, share their prefixes, belong to no environment, and are safe on any
/// thread. A default-constructed one is "no source".
class SYMSHAPE_API Source {
 public:
  enum class Step : std::uint8_t {
    named,           ///< A root that prints as its bare name: `x`.
    local,           ///< `L['x']`
    global,          ///< `G['x']`
    attribute,       ///< `.name`
    index,           ///< `[3]`
    key,             ///< `['name']`
    size,            ///< `.size(1)`
    stride,          ///< `.stride(1)`
    storage_offset,  ///< `.storage_offset()`
  };

  Source() = default;
  static Source named(std::string_view name);
  static Source local(std::string_view name, std::int64_t position = -1);
  static Source global(std::string_view name);
  /// The source that prints as `text`. Text of no known form gives a `named` root.
  static Source parse(std::string_view text);

  Source attribute(std::string_view name) const;
  Source item(std::int64_t index) const;
  Source item(std::string_view key) const;
  Source size(std::int64_t dim) const;
  Source stride(std::int64_t dim) const;
  Source storage_offset() const;

  explicit operator bool() const { return node_ != nullptr; }
  /// The last step, with its name or number where it has one.
  Step step() const;
  std::string_view name() const;
  std::int64_t number() const;
  /// The path without its last step; no source for a root.
  Source parent() const;

  /// Python that fetches the value, with names and keys quoted so that they stay data.
  std::string str() const;
  std::size_t hash() const;
  bool operator==(const Source& other) const;

 private:
  std::shared_ptr<const detail::SourceNode> node_;
};

}  // namespace symshape
