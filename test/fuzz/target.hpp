#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <symshape/error.hpp>
#include <vector>

namespace symshape::fuzz {

/// What a target's inputs are, which decides how they are mutated.
enum class Format : std::uint8_t { bytes, json };

struct Target {
  std::string_view name;
  /// Throws nothing, whatever the input, unless it has found a fault.
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();
  Format format;
  std::size_t max_size;
};

const std::vector<Target>& targets();

void fuzz_expression(std::string_view input);
void fuzz_words(std::string_view input);
void fuzz_files(std::string_view input);
void fuzz_graph(std::string_view input);
void fuzz_onnx(std::string_view input);
void fuzz_descriptions(std::string_view input);
void fuzz_stored(std::string_view input);
void fuzz_records(std::string_view input);
void fuzz_rules(std::string_view input);
void fuzz_env_calls(std::string_view input);
void fuzz_tensor_calls(std::string_view input);
void fuzz_c_calls(std::string_view input);
void fuzz_frontend(std::string_view input);

/// A broken promise of the library.
struct Fault : std::logic_error {
  using std::logic_error::logic_error;
};

inline void require(bool holds, std::string_view promise, std::string_view subject = "") {
  if (!holds) throw Fault("broken: " + std::string(promise) + "\n" + std::string(subject));
}

/// Whether `call` ends without an error. Only an `Error` that blames the input is caught.
template <class Call>
bool succeeds(Call&& call) {
  try {
    call();
    return true;
  } catch (const Error& error) {
    require(error.kind() != ErrorKind::internal, "no error is internal", error.what());
    return false;
  }
}

}  // namespace symshape::fuzz
