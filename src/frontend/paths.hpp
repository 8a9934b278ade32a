#pragma once

#include <unordered_map>

#include "frontend/checks.hpp"

namespace symshape::frontend {

/// The sources that the variants of one function read, each under a number that is larger than
/// those of its parent and its key.
class Paths {
 public:
  static constexpr std::uint32_t kNone = -1;

  struct Path {
    Source source;
    Source::Step step;
    std::uint32_t parent = kNone;
    std::uint32_t key = kNone;
    bool wants_offset = false;
  };

  explicit Paths(std::shared_ptr<Host> host) : host_(std::move(host)) {}

  std::uint32_t number_of(const Source& source);
  void want_offset(std::uint32_t number) { paths_[number].wants_offset = true; }
  const Path& operator[](std::uint32_t number) const { return paths_[number]; }
  std::size_t size() const { return paths_.size(); }

  /// The root under which `value` is held: weakly, unless it is a literal or a tuple.
  Source hold(const HostValue& value);
  /// The address of what the root `source` holds. If that is held weakly it is added to `named`.
  const void* held_address(const Source& source, std::vector<Remembered>& named) const;
  /// With a held root under its name, as in `<Model>['scale']`.
  std::string spell(const Source& source) const;
  Host& host() const { return *host_; }

  /// Forgets all numbers.
  void clear();
  /// Lets go of what no path has as its root.
  void drop_unused_roots();

  /// Takes the last step of `source`, from the values of its parent and its key.
  HostValue take_step(const Frame& frame, const Source& source, const HostObject* parent,
                      const HostObject* key) const;
  /// The size, stride or offset that `source` names, or null.
  HostValue read_layout(const Source& source, const TensorFacts& facts) const;
  /// Takes all steps of `source`.
  HostValue fetch(const Frame& frame, const Source& source) const;

 private:
  struct Held {
    Remembered value;
    HostValue tuple;
    bool is_free = false;
  };

  std::shared_ptr<Host> host_;
  std::vector<Path> paths_;
  std::unordered_map<Source, std::uint32_t> numbers_;
  std::vector<Held> held_;
};

/// The values of the paths in one frame. Each is fetched when it is first asked for, and the
/// buffers serve frame after frame.
class Reading {
 public:
  explicit Reading(const Paths& paths) : paths_(paths) {}

  void begin(const Frame& frame);
  /// Lets go of the values.
  void end();
  /// Takes the values that `screen` has fetched from there. `places` has the place of each path
  /// in it, or -1.
  void rely_on(const Screen* screen, std::span<const std::int32_t> places) {
    screen_ = screen;
    places_ = places;
  }

  const HostValue& value(std::uint32_t path) {
    if (!entries_[path].fetched) fetch(path);
    return entries_[path].value;
  }
  /// Of a path that `value` has been asked for.
  HostKind kind(std::uint32_t path) const { return entries_[path].kind; }
  /// Of a path whose value is a tensor or an array. There is a stride for each size.
  const TensorFacts& facts(std::uint32_t path);

 private:
  struct Entry {
    HostValue value;
    HostKind kind = HostKind::unknown;
    bool fetched = false;
    bool has_facts = false;
    std::unique_ptr<TensorFacts> facts;
  };

  void fetch(std::uint32_t number);

  const Paths& paths_;
  const Frame* frame_ = nullptr;
  const Screen* screen_ = nullptr;
  std::span<const std::int32_t> places_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> fetched_;
};

}  // namespace symshape::frontend
