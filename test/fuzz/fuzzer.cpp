// libFuzzer's entry points. `fuzzer --target=NAME` takes libFuzzer's own arguments after that, and
// `--seeds=FOLDER` first writes the target's seeds there. Without a target it lists them.

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "fuzz/json_mutator.hpp"
#include "fuzz/target.hpp"

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

namespace {

using namespace symshape;

const fuzz::Target* chosen = nullptr;

std::string mutate_bytes(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 24);
  text.resize(LLVMFuzzerMutate(text.data(), size, text.size()));
  return text;
}

void write_seeds(std::string_view folder) {
  int number = 0;
  for (const std::string& seed : chosen->seeds()) {
    std::ofstream(std::string(folder) + "/seed" + std::to_string(number++)) << seed;
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::string first = *argc > 1 ? (*argv)[1] : "";
  for (const fuzz::Target& target : fuzz::targets()) {
    if (first == "--target=" + std::string(target.name)) chosen = &target;
  }
  if (chosen == nullptr) {
    for (const fuzz::Target& target : fuzz::targets()) std::puts(std::string(target.name).c_str());
    std::exit(first.empty() ? 0 : 2);
  }
  constexpr std::string_view kSeeds = "--seeds=";
  const std::string_view second = *argc > 2 ? (*argv)[2] : "";
  if (second.starts_with(kSeeds)) write_seeds(second.substr(kSeeds.size()));
  static std::string max_size = "-max_len=" + std::to_string(chosen->max_size);
  (*argv)[1] = max_size.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    chosen->run({data, size});
  } catch (const fuzz::Fault& fault) {
    std::fprintf(stderr, "%s\n", fault.what());
    std::abort();
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  test::Dice dice(seed);
  if (chosen->format == fuzz::Format::json && dice.chance(95)) {
    static fuzz::JsonMutator mutator(chosen->seeds(), mutate_bytes);
    const std::optional<std::string> text = mutator.mutate({data, size}, dice);
    if (text && text->size() <= max_size) return text->copy(data, max_size);
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
