// The list of targets, and the inputs that each starts from.

#include <algorithm>
#include <filesystem>

#include "crossref/dice.hpp"
#include "fuzz/target.hpp"
#include "io/input.hpp"
#include "support/archives.hpp"
#include "support/encodings.hpp"
#include "support/onnx_text.hpp"
#include "support/paths.hpp"

namespace symshape::fuzz {
namespace {

using Seeds = std::vector<std::string>;

std::string text_of(const std::string& file) {
  return std::string(io::Input(test::project_file(file)).rest());
}

Seeds lines_of(std::initializer_list<std::string> files) {
  Seeds lines;
  for (const std::string& file : files) {
    io::Input input(test::project_file(file));
    while (const auto line = input.next_line()) lines.emplace_back(*line);
  }
  return lines;
}

Seeds expression_seeds() { return lines_of({"test/fuzz/seeds/expression.txt"}); }
Seeds word_seeds() { return lines_of({"test/fuzz/seeds/words.txt"}); }

Seeds file_seeds() {
  const std::string lines = text_of("examples/calls.jsonl");
  const std::string array = R"([{"a": [1.5e3, -0, NaN, "\u00e9\n"]},)"
                            "\r\n"
                            R"( {"b": {"c": 123456789012345678901234567890}}, 7])";
  return {lines,
          array,
          "\xEF\xBB\xBF" + text_of("test/data/stored/version1.json"),
          test::gzip(array),
          test::utf16(array),
          test::zip({{"m/version", "1"}, {"m/models/model.json", array}}),
          test::zip({{"m.pt2", test::zip({{"m/models/model.json", array}})}})};
}

Seeds graph_seeds() {
  Seeds seeds;
  for (const auto& file :
       std::filesystem::directory_iterator(test::project_file("test/data/graphs"))) {
    if (file.path().extension() == ".gz") seeds.emplace_back(io::Input(file.path()).rest());
  }
  std::sort(seeds.begin(), seeds.end());
  return seeds;
}

Seeds onnx_seeds() {
  Seeds seeds = lines_of({"test/fuzz/seeds/onnx.txt"});
  for (std::string& seed : seeds) seed = test::onnx_model(seed);
  return seeds;
}

Seeds description_seeds() {
  Seeds seeds = lines_of({"test/data/convert/kinds.jsonl"});
  seeds.push_back(text_of("test/data/convert/trace.log"));
  return seeds;
}

Seeds stored_seeds() {
  Seeds seeds = lines_of({"test/fuzz/seeds/stored.jsonl"});
  seeds.push_back(text_of("test/data/stored/version1.json"));
  return seeds;
}

Seeds record_seeds() {
  return lines_of({"examples/calls.jsonl", "examples/functions.jsonl", "examples/trace.jsonl",
                   "test/fuzz/seeds/records.jsonl"});
}

Seeds rule_seeds() {
  return {text_of("examples/demo.rules"), text_of("test/data/stored/version1.rules"),
          text_of("test/fuzz/seeds/language.rules")};
}

Seeds random_bytes() {
  test::Dice dice(1);
  Seeds seeds(40, std::string(100, '\0'));
  for (std::string& seed : seeds) {
    for (char& byte : seed) byte = static_cast<char>(dice.next());
  }
  return seeds;
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      {"expression", fuzz_expression, expression_seeds, Format::bytes, 256},
      {"words", fuzz_words, word_seeds, Format::bytes, 256},
      {"files", fuzz_files, file_seeds, Format::bytes, 1024},
      {"graph", fuzz_graph, graph_seeds, Format::json, 20'000},
      {"onnx", fuzz_onnx, onnx_seeds, Format::bytes, 2048},
      {"descriptions", fuzz_descriptions, description_seeds, Format::json, 10'000},
      {"stored", fuzz_stored, stored_seeds, Format::json, 2048},
      {"records", fuzz_records, record_seeds, Format::json, 2048},
      {"rules", fuzz_rules, rule_seeds, Format::bytes, 1024},
      {"env_calls", fuzz_env_calls, random_bytes, Format::bytes, 160},
      {"tensor_calls", fuzz_tensor_calls, random_bytes, Format::bytes, 100},
      {"c_calls", fuzz_c_calls, random_bytes, Format::bytes, 240},
      {"frontend", fuzz_frontend, random_bytes, Format::bytes, 140},
  };
  return all;
}

}  // namespace symshape::fuzz
