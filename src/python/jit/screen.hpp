#pragma once

#include "python/jit/lookups.hpp"

namespace symshape::python::jit {

/// It takes only a `PythonFrame`.
std::unique_ptr<Screen> make_python_screen(std::vector<Expectation> expectations);

}  // namespace symshape::python::jit
