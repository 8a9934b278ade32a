#pragma once

#include "frontend/guard_table.hpp"
#include "frontend/history.hpp"

namespace symshape::frontend {

struct FunctionState {
  FunctionState(std::shared_ptr<Host> its_host, Options its_options)
      : host(std::move(its_host)),
        options(std::move(its_options)),
        paths(host),
        guards(paths, options.cache_limit) {}

  std::shared_ptr<Host> host;
  Options options;
  History history;
  Paths paths;
  GuardTable guards;
};

}  // namespace symshape::frontend
