#include <algorithm>
#include <symshape/simplify.hpp>
#include <symshape/source_text.hpp>

#include "cli/batch.hpp"
#include "cli/inline_question.hpp"
#include "cli/simplify_index.hpp"
#include "cli/symbols.hpp"
#include "cli/written_operators.hpp"

namespace symshape::cli {
namespace {

struct Inputs {
  std::vector<std::string> texts;
  std::vector<SymBool> guards;
  std::vector<SymBool> assumptions;
  /// Whether the user knows the symbols only by their sources, where they have one.
  bool by_source = false;
};

std::string_view name(GuardFate fate) {
  if (fate == GuardFate::kept) return "kept";
  if (fate == GuardFate::rewritten) return "rewritten";
  return fate == GuardFate::implied ? "implied" : "always_true";
}

void write_json(io::JsonWriter& out, const Simplification& result, bool explain) {
  out.key("guards").begin_array();
  for (const SimplifiedGuard& guard : result.guards) out.value(guard.text);
  out.end_array();
  if (!explain) return;
  out.key("reasons").begin_array();
  for (const GuardReason& reason : result.reasons) {
    out.begin_object().field("fate", name(reason.fate)).key("guards").array(reason.guards);
    out.end_object();
  }
  out.end_array();
}

void write_text(std::string& out, const Simplification& result, const Inputs& inputs) {
  if (result.guards.empty()) out += "no guard is needed\n";
  for (const SimplifiedGuard& guard : result.guards) out += guard.text + "\n";
  if (!result.reasons.empty()) out += "why:\n";
  for (std::size_t input = 0; input < result.reasons.size(); ++input) {
    const auto& [fate, guards] = result.reasons[input];
    out += "  `" + inputs.texts[input] + "` ";
    if (fate == GuardFate::kept || fate == GuardFate::always_true) {
      out += fate == GuardFate::kept ? "is kept\n" : "always holds\n";
      continue;
    }
    out += fate == GuardFate::rewritten ? "became " : "follows from ";
    for (const std::size_t place : guards) {
      out += (place == guards[0] ? "`" : " and `") + result.guards[place].text + "`";
    }
    out += "\n";
  }
}

// The library weighs its result against the guards in canonical form, and a user's own text can be
// shorter than that, as a power of a sum is.
bool is_longer(const Simplification& result, const Inputs& inputs) {
  std::size_t ours = 0;
  for (const SimplifiedGuard& guard : result.guards) ours += written_operators(guard.text) + 1;
  std::size_t theirs = 0;
  for (std::size_t i = 0; i < inputs.texts.size() && theirs < ours; ++i) {
    theirs += written_operators(inputs.texts[i]) + 1;
  }
  return theirs < ours;
}

Simplification as_written(const Inputs& inputs, bool explain) {
  Simplification same;
  for (std::size_t i = 0; i < inputs.texts.size(); ++i) {
    same.guards.push_back({inputs.guards[i], inputs.texts[i], {i}});
    if (explain) same.reasons.push_back({GuardFate::kept, {i}});
  }
  return same;
}

void answer(ShapeEnv& env, const Inputs& inputs, const Arguments& arguments, Reply& reply) {
  const SimplifyOptions options{.assumptions = inputs.assumptions,
                                .effort = arguments.has("--smt") ? Effort::full : Effort::built_in,
                                .explain = arguments.has("--explain")};
  Simplification result = simplify_guards(env, inputs.guards, options);
  if (inputs.by_source) {
    for (SimplifiedGuard& guard : result.guards) guard.text = str_by_source(guard.condition);
  }
  if (is_longer(result, inputs)) result = as_written(inputs, options.explain);
  if (reply.as_json) {
    write_json(reply.json, result, options.explain);
  } else {
    write_text(reply.text, result, inputs);
  }
}

void answer_record(io::Json record, const Arguments& arguments, Reply& reply) {
  if (record.find("expr")) return simplify_index(record, reply);
  ShapeEnv env;
  declare_symbols(env, record.find("symbols"));
  Inputs inputs;
  for (const io::Json text : record.at("guards").items()) {
    inputs.guards.push_back(read_listed_condition(env, text, "guards", inputs.guards.size()));
    inputs.texts.emplace_back(text.as_string());
  }
  for (const io::Json text : record.find("assume").items()) {
    inputs.assumptions.push_back(
        read_listed_condition(env, text, "assume", inputs.assumptions.size()));
  }
  answer(env, inputs, arguments, reply);
}

int run_simplify(const Arguments& arguments) {
  const std::vector<std::string> words = arguments.values("GUARD");
  Batch batch(arguments);
  if (std::any_of(words.begin(), words.end(), names_a_file)) {
    if (words.size() > 1 || arguments.has("--assume")) {
      throw Error(ErrorKind::invalid_argument,
                  "a file stands alone: give one file, or guards and --assume");
    }
    io::Input input(words[0]);
    io::RecordReader reader(input);
    batch.answer_records(
        reader, [&](io::Json record, Reply& reply) { answer_record(record, arguments, reply); });
    return batch.finish();
  }
  batch.answer("", [&](Reply& reply) {
    ShapeEnv env;
    Inputs inputs{.texts = words, .by_source = true};
    for (const std::string& text : words) inputs.guards.push_back(parse_declaring(env, text));
    for (const std::string& text : arguments.values("--assume")) {
      inputs.assumptions.push_back(parse_declaring(env, text));
    }
    answer(env, inputs, arguments, reply);
  });
  return batch.finish();
}

}  // namespace

Command simplify_command() {
  return {
      .name = "simplify",
      .summary = "Shorten a list of guards, or simplify and bound an index",
      .parameters = {{.name = "GUARD",
                      .help = "Guards in Python's syntax; or one file of JSON Lines, or - for "
                              "standard input",
                      .required = true,
                      .repeated = true},
                     {.name = "--assume",
                      .help = "A condition to take for granted, such as a bound",
                      .value = "CONDITION",
                      .repeated = true},
                     {.name = "--explain", .help = "Say what became of each guard"},
                     {.name = "--smt", .help = "Also ask Z3 whether a guard can go"}},
      .examples =
          "symshape simplify '(h + 1) // 2 != 1' 'h * w > 1' --assume 'h >= 2 and w >= 2'\n"
          "symshape simplify guards.jsonl --json\n"
          "symshape simplify indices.jsonl",
      .run = run_simplify,
  };
}

}  // namespace symshape::cli
