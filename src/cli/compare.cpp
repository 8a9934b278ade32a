#include <charconv>
#include <symshape/compare.hpp>
#include <symshape/stored.hpp>

#include "cli/batch.hpp"
#include "cli/command.hpp"

namespace symshape::cli {
namespace {

void write_answer(io::JsonWriter& out, std::string_view key, const Comparison::Answer& answer) {
  out.key(key).begin_object();
  out.field("holds", answer.truth == Truth::unknown ? std::nullopt
                                                    : std::optional(answer.truth == Truth::yes));
  if (answer.witness) {
    out.key("witness").begin_object();
    for (const SymbolValue& input : *answer.witness) {
      std::visit([&](auto number) { out.field(input.name, number); }, input.value);
    }
    out.end_object();
  }
  out.end_object();
}

void write_json(io::JsonWriter& out, const std::vector<std::string>& files,
                const Comparison& comparison) {
  out.key("variants").array(files).key("pairs").begin_array();
  for (const Comparison::Pair& pair : comparison.pairs) {
    out.begin_object().field("first", pair.first).field("second", pair.second);
    write_answer(out, "first_implies_second", pair.first_implies_second);
    write_answer(out, "second_implies_first", pair.second_implies_first);
    write_answer(out, "overlap", pair.overlap);
    out.end_object();
  }
  write_answer(out.end_array(), "covered", comparison.covered);
}

/// `shows` says what a witness does, as in `both accept`.
std::string line(const std::string& question, const Comparison::Answer& answer,
                 const std::string& shows) {
  std::string text = question + ": ";
  text += answer.truth == Truth::unknown ? "unknown" : (answer.truth == Truth::yes ? "yes" : "no");
  if (answer.witness && !answer.witness->empty()) text += "; " + shows + " " + str(*answer.witness);
  return text + "\n";
}

std::string text_of(const std::vector<std::string>& files, const Comparison& comparison) {
  std::string text;
  for (const Comparison::Pair& pair : comparison.pairs) {
    const std::string& a = files[pair.first];
    const std::string& b = files[pair.second];
    text += line(a + " implies " + b, pair.first_implies_second, "only " + a + " accepts");
    text += line(b + " implies " + a, pair.second_implies_first, "only " + b + " accepts");
    text += line(a + " overlaps " + b, pair.overlap, "both accept");
  }
  return text + line("all inputs are covered", comparison.covered, "none accepts");
}

std::int64_t least_size(const Arguments& arguments) {
  const std::string text = arguments.value("--min-size").value_or("0");
  std::int64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error == std::errc() && end == text.data() + text.size() && size >= 0) return size;
  throw Error(ErrorKind::invalid_argument,
              "--min-size needs an integer of at least 0, not `" + text + "`");
}

int run_compare(const Arguments& arguments) {
  const std::int64_t least = least_size(arguments);
  const std::vector<std::string> files = arguments.values("FILE");
  std::vector<std::unique_ptr<ShapeEnv>> loaded;
  std::vector<ShapeEnv*> variants;
  for (const std::string& file : files) variants.push_back(loaded.emplace_back(load(file)).get());

  Batch batch(arguments);
  batch.answer("", [&](Reply& reply) {
    const Comparison comparison = compare(variants, {.min_size = least});
    if (reply.as_json) return write_json(reply.json, files, comparison);
    reply.text = text_of(files, comparison);
  });
  return batch.finish();
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary = "Say which stored variants imply or overlap each other, and what none covers",
      .parameters = {{.name = "FILE",
                      .help = "Stored environments, as `infer --save` writes them",
                      .required = true,
                      .repeated = true},
                     {.name = "--min-size",
                      .help = "Consider only sizes of at least N",
                      .value = "N"}},
      .examples = "symshape compare small.json large.json --min-size 2",
      .run = run_compare,
  };
}

}  // namespace symshape::cli
