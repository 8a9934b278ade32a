#include <doctest/doctest.h>

#include "io/json.hpp"
#include "support/command.hpp"
#include "support/paths.hpp"

using namespace symshape;
using test::contains;
using test::run_symshape;

namespace {

/// A record whose tensor 0 is the input, with `more` among its members.
std::string record(const std::string& more, const std::string& rest = "") {
  return R"({"id": "a", "storages": [{"id": 0, "size": 96}], "tensors": [{"id": 0, )" + more +
         R"(, "dtype": "torch.float32", "size": [4, 6], "stride": [6, 1], "is_leaf": true}], )" +
         R"("inputs": [{"id": 0, "source": "L['x']"}])" + rest + "}\n";
}

const std::string kPlain = R"("ndim": 2, "storage": 0)";

std::string text_for(const std::string& input) { return run_symshape({"convert", "-"}, input).out; }

}  // namespace

TEST_CASE("convert prints tensors, symbols and guards for a person") {
  CHECK(text_for(record(kPlain, R"(, "policy": {"0": ["static", {"max": 64}]})")) == R"(a:
  tensors
    L['x']: float32[4, s0] on cpu, strides [s0, 1], offset 0 in storage 0, leaf
  symbols
    s0 = L['x'].size(1), now 6, at least 2, at most 64
  guards
    L['x'].size(0) == 4
    L['x'].stride(1) == 1
    L['x'].stride(0) == L['x'].size(1)
    L['x'].storage_offset() == 0
)");
}

TEST_CASE("convert takes every kind of tensor") {
  const auto result =
      run_symshape({"convert", test::project_file("test/data/convert/kinds.jsonl")});
  CHECK(result.status == 0);
  for (const std::string_view part :
       {"size(1), ragged", "sparse_bsr", "sparse_coo", "_mkldnn", "level 1, bdim 1", "functional",
        "L['x'].scale._base", "L['x'].grad", "conj", "inference"}) {
    CAPTURE(part);
    CHECK(contains(result.out, part));
  }
}

TEST_CASE("convert makes a record of each describer of a log") {
  const auto result =
      run_symshape({"convert", test::project_file("test/data/convert/trace.log"), "--json"});
  CHECK(result.status == 0);
  io::JsonDocument document;
  const io::Json second = document.parse(result.out.substr(result.out.find('\n')));
  CHECK(second.at("id").as_string() == "2");
  CHECK(second.at("symbols").at("s0").at("source").as_string() == "L['x'].size(0)");
  const io::Json view = second.at("tensors").at(second.at("inputs").at(2).as_int());
  CHECK(view.at("base").as_int() == second.at("inputs").at(0).as_int());
}

TEST_CASE("convert reads a describer's bare lines, and reports one that is cut") {
  const std::string out = text_for(R"({"describe_storage": {"id": 0, "size": 4}}
{"describe_tensor": {"id": 0, "ndim": 0, "size": [], "dtype": "torch.int32", "storage": 0}}
{"describe_source": {"id": 0, "source": "n"}}

{"describe_source": {"id": 5, "source": "m", "describer_id": 1}}
{"describe_source": {"id": 0, "sou)");
  CHECK(contains(out, "n: int32[] on cpu"));
  CHECK(contains(out, "1: error[invalid_argument]: line 5"));
  CHECK(contains(out, "error[invalid_file]: line 6"));
}

TEST_CASE("a log may have a description twice, but not two that differ") {
  const std::string log = R"({"describe_storage": {"id": 0, "size": 4}}
{"describe_tensor": {"id": 0, "ndim": 0, "size": [], "dtype": "torch.int32", "storage": 0}}
{"describe_source": {"id": 0, "source": "n"}}
)";
  CHECK(text_for(log + log) == text_for(log));
  CHECK(contains(text_for(log + R"({"describe_storage": {"id": 0, "size": 8}})"),
                 "repeats the id 0 with another description"));
}

TEST_CASE("convert names the record and the cause of each fault, and goes on") {
  const std::pair<std::string, const char*> faults[] = {
      {record(R"("ndim": 3, "storage": 0)"), "has 2 sizes, but its `ndim` is 3"},
      {record(R"("ndim": 2, "storage": 9)"), "names storage 9, which is not described"},
      {record(kPlain + R"(, "grad": 4)"), "names tensor 4, which is not described"},
      {record(kPlain + R"(, "grad": 0)"), "closes a cycle of tensors: 0 -> 0"},
      {record(kPlain, R"(, "policy": {"0": ["duck"]})"), "has 1 words for 2 dimensions"},
      {record(kPlain, R"(, "policy": {"1": []})"), "a tensor that is not described"},
      {record(kPlain, R"(, "policy": {"0": ["duck", "goose"]})"), "must be a range, or"},
      {record(kPlain + R"(, "is_nested": true)"), "a strided nested tensor is not modelled"},
  };
  for (const auto& fault : faults) {
    const auto result = run_symshape({"convert", "-"}, fault.first + record(kPlain));
    CAPTURE(result.out);
    CHECK(result.status == 1);
    CHECK(result.out.starts_with("a: error["));
    CHECK(contains(result.out, fault.second));
    CHECK(contains(result.out, "float32[4, 6]"));
  }
}

TEST_CASE("convert refuses a chain of tensors past the limit") {
  std::string tensors = R"({"id": 0, "size": [], "dtype": "float32"})";
  for (int id = 1; id < 1000; ++id) {
    tensors += R"(, {"size": [], "dtype": "float32", "id": )" + std::to_string(id) +
               R"(, "grad": )" + std::to_string(id - 1) + "}";
  }
  CHECK(contains(text_for(R"({"inputs": [], "tensors": [)" + tensors + "]}"), "error[limit]"));
}
