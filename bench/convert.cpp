// Describes and converts float32[8, 3, 32, 64] with four dynamic sizes, and prints the CPU
// microseconds for each tensor. Usage: bench_convert TENSORS_PER_ENVIRONMENT ENVIRONMENTS

#include <cstdio>
#include <memory>
#include <string>
#include <symshape/converter.hpp>
#include <symshape/describer.hpp>
#include <vector>

#include "cpu_seconds.hpp"

namespace {

class Image final : public symshape::HostTensor {
 public:
  symshape::HostIdentity identity() const override { return tensor_; }
  symshape::TensorMetadata metadata() const override {
    return {.sizes = {8, 3, 32, 64}, .strides = {3 * 32 * 64, 32 * 64, 64, 1}};
  }
  std::optional<symshape::HostStorage> storage() const override {
    return symshape::HostStorage{storage_, std::int64_t{4} * 8 * 3 * 32 * 64};
  }

 private:
  std::shared_ptr<int> tensor_ = std::make_shared<int>();
  std::shared_ptr<int> storage_ = std::make_shared<int>();
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: bench_convert TENSORS_PER_ENVIRONMENT ENVIRONMENTS\n", stderr);
    return 2;
  }
  const std::vector<Image> images(std::stoul(argv[1]));
  const int environments = std::stoi(argv[2]);
  std::vector<symshape::Source> sources;
  while (sources.size() < images.size()) {
    sources.push_back(symshape::Source::local("x" + std::to_string(sources.size())));
  }
  const symshape::TensorPolicy dynamic{.every_size = symshape::SizePolicy::dynamic};

  const double start = cpu_seconds();
  for (int round = 0; round < environments; ++round) {
    symshape::ShapeEnv env;
    symshape::Describer describer;
    symshape::Converter converter(env);
    for (std::size_t at = 0; at < images.size(); ++at) {
      const symshape::Tensor meta =
          converter.convert(*describer.describe(images[at]), sources[at], dynamic);
      if (meta.size(3).is_concrete()) return 1;
    }
  }
  const double seconds = cpu_seconds() - start;
  std::printf("%f\n", 1e6 * seconds / environments / static_cast<double>(images.size()));
}
