#include <doctest/doctest.h>

#include <fstream>

#include "convert/host.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

/// A tensor that the host names by an identity of its choice.
class Named final : public HostTensor {
 public:
  explicit Named(HostIdentity identity) : identity_(std::move(identity)) {}
  HostIdentity identity() const override { return identity_; }
  TensorMetadata metadata() const override { return {}; }
  std::optional<HostStorage> storage() const override { return HostStorage{identity_, 4}; }

 private:
  HostIdentity identity_;
};

}  // namespace

TEST_CASE("a tensor and its storage keep their ids") {
  Describer describer;
  const auto base = strided({4, 6}, {6, 1});
  const SharedDescription first = describer.describe(*base);
  const SharedDescription row = describer.describe(*view_of(base, {6}, {1}, 6));
  CHECK(describer.describe(*base)->id == first->id);
  CHECK(row->id != first->id);
  CHECK(row->part(PartRole::base)->id == first->id);
  CHECK(row->storage.value().id == first->storage.value().id);
}

TEST_CASE("a freed tensor leaves the tables, though its description lives") {
  Describer describer;
  auto base = strided({4}, {1});
  auto view = view_of(base, {2}, {1});
  const SharedDescription description = describer.describe(*view);
  CHECK(describer.live_tensors() == 2);
  view.reset();
  CHECK(describer.live_tensors() == 1);
  CHECK(describer.live_storages() == 1);
  base.reset();
  CHECK(describer.live_tensors() == 0);
  CHECK(describer.live_storages() == 0);
}

TEST_CASE("a new tensor at the address of a freed one gets a new id") {
  Describer describer;
  const int place = 0;
  const auto describe_one_life = [&] {
    return describer.describe(Named(HostIdentity(std::make_shared<int>(), &place)));
  };
  const SharedDescription first = describe_one_life();
  const SharedDescription second = describe_one_life();
  CHECK(first->id != second->id);
  CHECK(first->storage.value().id != second->storage.value().id);
  CHECK(error_kind_of([&] { describer.describe(Named(nullptr)); }) == "misuse");
}

TEST_CASE("each description is logged once, and the log reads back") {
  Lines log;
  Describer describer({.id = 7, .log = [&](std::string_view line) { log.emplace_back(line); }});
  const auto x = strided({2}, {1});
  describer.describe(*x, Source::local("x"));
  describer.describe(*x, Source::local("x"));
  describer.describe(*x, Source::local("y"));
  REQUIRE(log.size() == 4);
  CHECK(log[0].starts_with(R"({"describe_storage")"));
  CHECK(log[1].starts_with(R"({"describe_tensor")"));
  const auto inputs =
      parse_descriptions("[" + log[0] + "," + log[1] + "," + log[2] + "," + log[3] + "]");
  REQUIRE(inputs.size() == 2);
  CHECK(inputs[1].source == Source::local("y"));
  CHECK(inputs[1].tensor == inputs[0].tensor);
  CHECK(inputs[0].tensor->storage.value().bytes == 8);
}

TEST_CASE("a tensor that is a part of itself is refused") {
  Describer describer;
  const auto x = strided({2}, {1});
  x->links.push_back({PartRole::grad, view_of(x, {2}, {1}), {}});
  CHECK(error_of([&] { describer.describe(*x); }) ==
        "invalid_argument: tensor 0 is a part of itself");
  x->links.clear();
  CHECK(describer.describe(*x)->id == 0);
}

TEST_CASE("the values of a sparse tensor do not lead back to it") {
  const auto sparse = std::make_shared<Real>();
  sparse->facts = {.sizes = {2, 3}, .kind = TensorKind::sparse_csr, .sparse_dim = 2};
  const auto values = strided({4}, {1});
  values->facts.view = ViewCreation::normal;
  values->links.push_back({PartRole::base, sparse, {}});
  sparse->links = {{PartRole::compressed_indices, strided({3}, {1}), {}},
                   {PartRole::values, values, {}}};
  Converting test;
  const Tensor meta = test.convert(values, "v");
  CHECK(meta.base().kind() == TensorKind::sparse_csr);
  const std::string json = to_json({{Source::named("s"), test.describer.describe(*sparse)},
                                    {Source::named("v"), test.describer.describe(*values)}});
  CHECK(parse_descriptions(json).at(1).tensor->part(PartRole::base) != nullptr);
  sparse->links.clear();
}

TEST_CASE("PyTorch's descriptions convert alike after they are written and read again") {
  const auto guards_of = [](const std::vector<DescribedInput>& inputs) {
    ShapeEnv env;
    Converter converter(env);
    for (const DescribedInput& input : inputs)
      converter.convert(*input.tensor, input.source, all_dynamic);
    return env.source_guards();
  };
  std::ifstream file(project_file("test/data/convert/kinds.jsonl"));
  int records = 0;
  for (std::string line; std::getline(file, line); ++records) {
    const std::vector<DescribedInput> inputs = parse_descriptions(line);
    const std::string written = to_json(inputs);
    CHECK(to_json(parse_descriptions(written)) == written);
    CHECK(guards_of(parse_descriptions(written)) == guards_of(inputs));
  }
  CHECK(records == 11);
}

TEST_CASE("a device's index survives the JSON") {
  const auto x = strided({2}, {1});
  x->facts.device = {DeviceType::cuda, 1};
  const std::string json = to_json({{Source::local("x"), Describer().describe(*x)}});
  CHECK(json.find("device(type='cuda', index=1)") != std::string::npos);
  CHECK(parse_descriptions(json)[0].tensor->metadata.device == x->facts.device);
}
