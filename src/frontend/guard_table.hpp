#pragma once

#include <deque>
#include <symshape/variant_cache.hpp>

#include "frontend/screening.hpp"

namespace symshape::frontend {

/// The variants of one function. Those that differ only in their shape guards are a family, with
/// one list of checks and one cache of guard programs. A look-up tries family after family, stops
/// each at its first failed check, and fetches a source or makes a shared check only once.
class GuardTable {
 public:
  GuardTable(Paths& paths, std::size_t limit) : paths_(paths), limit_(limit) {}

  /// False if the table is full.
  bool add(TraceGuards guards, ShapeEnv& env, std::shared_ptr<void> payload,
           const std::vector<Source>& inputs);
  std::shared_ptr<void> find(const Frame& frame, HostValues* inputs);
  std::vector<GuardFailure> explain_miss(const Frame& frame);
  std::vector<std::shared_ptr<void>> evict(std::uint64_t idle);
  std::size_t size() const { return installed_.size(); }

 private:
  using Numbers = std::vector<std::uint32_t>;

  struct PlacedAliases {
    AliasCheck check;
    Numbers paths;
    bool operator==(const PlacedAliases&) const = default;
  };
  /// All that a variant asks but for its shape guards.
  struct Demands {
    FrameCheck frame;
    /// A parent's come before its children's, so that no step is taken from a value of the wrong
    /// type, which could run any code.
    Numbers checks;
    std::vector<PlacedAliases> aliases;
    StorageGuard storages;
    Numbers storage_paths;
    /// The paths that fill the guard programs' call.
    Numbers tensors;
    Numbers ints;
    Numbers floats;
    bool operator==(const Demands&) const = default;
  };
  struct Family {
    Family(Demands its_demands, std::size_t limit)
        : demands(std::move(its_demands)), programs(limit) {}
    Demands demands;
    VariantCache programs;
    Numbers members;  ///< The place of each variant in `installed_`.
    std::unique_ptr<Screening> screening;
    /// The checks that the screening leaves open.
    Numbers tensor_checks;
  };
  struct Installed {
    TraceGuards guards;
    GuardProgram program;
    std::shared_ptr<void> payload;
    std::vector<Source> inputs;
    std::uint64_t last_found = 0;
    const Family* family = nullptr;
    Numbers input_paths;
  };
  class Lookup;

  void require_no_lookup() const;
  void file(Installed variant);
  Family& add_family(Demands demands);
  std::uint32_t place(const ValueCheck& check);
  Demands place(const TraceGuards& guards);
  Numbers place(const std::vector<Source>& sources);

  Paths& paths_;
  std::size_t limit_;
  std::uint64_t lookups_ = 0;
  std::deque<PlacedCheck> checks_;
  std::unordered_multimap<std::uint32_t, std::uint32_t> checks_by_path_;
  std::deque<Family> families_;
  std::vector<Installed> installed_;

  /// What a look-up writes to. It is kept, so that a hit allocates nothing.
  struct Scratch {
    explicit Scratch(const Paths& paths) : reading(paths) {}
    Reading reading;
    std::vector<std::uint8_t> verdicts;
    std::vector<const void*> addresses;
    std::vector<TensorRecord> tensors;
    std::vector<std::int64_t> ints;
    std::vector<double> floats;
  };
  std::unique_ptr<Scratch> spare_;
  /// A host's code may run, and come back here, while a source is fetched.
  std::size_t running_lookups_ = 0;
};

}  // namespace symshape::frontend
