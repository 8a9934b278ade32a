#pragma once

#include <string>
#include <string_view>
#include <symshape/shape_env.hpp>

// Conditions as logs print them, over sources such as `L['x'].size()[0]`. `ShapeEnv::parse_bool`
// and its siblings read the sources that the environment has already.

namespace symshape {

/// Like `ShapeEnv::parse_bool`, but each name or source that `env` lacks becomes an integer symbol
/// with the bounds of `spec`.
SYMSHAPE_API SymBool parse_declaring(ShapeEnv& env, std::string_view text,
                                     const SymbolSpec& spec = {});

/// Like `condition.str()`, with each symbol that has a source written as that.
SYMSHAPE_API std::string str_by_source(SymBool condition);

}  // namespace symshape
