#pragma once

#include "frontend/guard_table.hpp"
#include "frontend/history.hpp"

namespace symshape::frontend {

struct FunctionState {
  FunctionState(std::shared_ptr<Host> its_host, Options its_options)
      : host(std::move(its_host)), options(std::move(its_options)), guards(options.cache_limit) {}

  /// Takes the last step of `source`, which may also read a tensor's layout.
  HostValue take_step(const Frame& frame, const Source& source, const HostValue& parent,
                      const HostValue& key) const;

  std::shared_ptr<Host> host;
  Options options;
  History history;
  GuardTable guards;
};

}  // namespace symshape::frontend
