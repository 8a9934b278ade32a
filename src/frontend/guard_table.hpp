#pragma once

#include <symshape/variant_cache.hpp>
#include <unordered_map>

#include "frontend/checks.hpp"

namespace symshape::frontend {

/// The variants of one function, and the one `Call` that all their programs read. Each source is
/// fetched once for a call, and each distinct check is an integer that a program requires to be 1.
class GuardTable {
 public:
  explicit GuardTable(std::size_t limit) : cache_(limit) {}

  /// The root under which `value` is held: weakly, unless it is a literal.
  Source hold(const HostValue& value);
  /// Takes the last step of `source`, from the values of its parent and its key.
  HostValue take_step(const Frame& frame, const Source& source, const HostValue& parent,
                      const HostValue& key) const;

  /// `frame` is the traced one. False if the cache is full.
  bool add(const TraceGuards& guards, ShapeEnv& env, const Frame& frame,
           std::shared_ptr<void> payload);
  std::shared_ptr<void> find(const Frame& frame) const;
  std::vector<GuardFailure> explain_miss(const Frame& frame) const;
  std::size_t size() const { return cache_.size(); }

 private:
  static constexpr std::size_t kNone = -1;

  template <class Check>
  struct Slot {
    Check check;
    std::size_t place;  ///< Among the integers of the call.
  };
  /// A source. It comes after its parent and its key.
  struct Path {
    Source source;
    std::size_t parent = kNone;
    std::size_t key = kNone;
    /// Whether some variant takes a step from it without fixing its type.
    bool open = false;
    std::vector<Slot<ValueCheck>> checks;
    std::size_t tensor = kNone;
    std::size_t integer = kNone;
    std::size_t real = kNone;
  };
  struct Aliases {
    AliasCheck check;
    std::vector<std::size_t> paths;
  };
  /// What a variant needs to be 1, for explaining a miss.
  struct Requirement {
    std::size_t place;
    std::string text;
    std::size_t path = kNone;
  };
  struct Installed {
    GuardProgram program;
    std::vector<Requirement> requirements;
  };
  struct Reading;

  std::size_t path_of(const Source& source);
  Reading read(const Frame& frame) const;
  void read_numbers(const Path& path, const HostObject& value, Reading& reading) const;
  std::vector<Requirement> place_checks(const TraceGuards& guards, const Frame& frame);

  VariantCache cache_;
  std::vector<Installed> installed_;
  std::vector<Remembered> held_;
  std::vector<Path> paths_;
  std::unordered_map<Source, std::size_t> places_;
  std::vector<Slot<Aliases>> aliases_;
  std::vector<Slot<FrameCheck>> frames_;
  std::size_t tensor_count_ = 0;
  std::size_t int_count_ = 0;
  std::size_t float_count_ = 0;
};

}  // namespace symshape::frontend
