#include <symshape/counters.hpp>
#include <symshape/prove.hpp>
#include <symshape/source_text.hpp>

#include "cli/batch.hpp"
#include "cli/counters.hpp"
#include "cli/inline_question.hpp"
#include "cli/symbols.hpp"

namespace symshape::cli {
namespace {

struct Settings {
  EnvOptions env;
  bool explain;
  bool smtlib;
  bool counters;
};

struct Question {
  SymBool query;
  ProveOptions options;
  std::vector<std::string_view> assumption_texts;
  /// Whether the user knows the symbols only by their sources, where they have one.
  bool by_source = false;
};

std::string_view name(Verdict verdict) {
  if (verdict == Verdict::always) return "true";
  if (verdict == Verdict::never) return "false";
  return verdict == Verdict::contingent ? "contingent" : "unknown";
}

bool is_proved(const Proof& proof) {
  return proof.verdict == Verdict::always || proof.verdict == Verdict::never;
}

void write_witness(io::JsonWriter& out, std::string_view key, const Witness& witness) {
  out.key(key).begin_object();
  for (const WitnessValue& entry : witness) {
    out.key(entry.name);
    if (const SymInt* integer = std::get_if<SymInt>(&entry.value)) {
      out.raw(integer->str());
    } else {
      out.value(std::get<double>(entry.value));
    }
  }
  out.end_object();
}

std::string to_text(const Witness& witness) {
  std::string text;
  for (const WitnessValue& entry : witness) {
    const SymInt* integer = std::get_if<SymInt>(&entry.value);
    text += (text.empty() ? "" : ", ") + entry.name + " = " +
            (integer ? integer->str() : SymFloat(std::get<double>(entry.value)).str());
  }
  return text;
}

void write_json(io::JsonWriter& out, const Proof& proof, const Question& question) {
  out.field("verdict", name(proof.verdict));
  if (proof.verdict == Verdict::contingent) {
    write_witness(out, "true_at", proof.true_at);
    write_witness(out, "false_at", proof.false_at);
  } else if (proof.verdict == Verdict::unknown) {
    out.field("budget", proof.exhausted == Effort::full ? "smt" : "built_in");
  } else if (question.options.explain) {
    out.key("used").array(proof.assumptions_used);
  }
}

void write_text(std::string& out, const Proof& proof, const Question& question) {
  out += name(proof.verdict);
  if (proof.verdict == Verdict::contingent) {
    out += "\n  true at   " + to_text(proof.true_at) + "\n  false at  " + to_text(proof.false_at);
  } else if (proof.verdict == Verdict::unknown) {
    out += proof.exhausted == Effort::full ? ": neither the built-in tiers nor Z3 settled it"
                                           : ": the built-in tiers did not settle it";
    out += " within the budget";
  }
  if (is_proved(proof) && question.options.explain) {
    if (proof.assumptions_used.empty()) out += "\n  needs no assumption";
    for (const std::size_t place : proof.assumptions_used) {
      (out += "\n  uses  ") += question.assumption_texts[place];
    }
  }
  out += '\n';
}

void name_by_source(const ShapeEnv& env, Witness& witness) {
  for (WitnessValue& entry : witness) {
    const std::optional<SymbolInfo> symbol = env.find_symbol(entry.name);
    if (!symbol) continue;
    const Source& source = symbol->is_float ? symbol->float_spec.source : symbol->spec.source;
    if (!source) continue;
    entry.name = source.step() == Source::Step::named ? std::string(source.name()) : source.str();
  }
}

void answer(ShapeEnv& env, Question& question, const Settings& settings, Reply& reply) {
  if (settings.smtlib) {
    const std::string script = to_smtlib(env, question.query, question.options.assumptions);
    if (reply.as_json) {
      reply.json.field("smtlib", script);
    } else {
      reply.text += script;
    }
    return;
  }
  question.options.explain = settings.explain;
  Proof proof = prove(env, question.query, question.options);
  if (question.by_source) {
    name_by_source(env, proof.true_at);
    name_by_source(env, proof.false_at);
  }
  if (reply.as_json) {
    write_json(reply.json, proof, question);
  } else {
    write_text(reply.text, proof, question);
  }
  if (settings.counters) write_counters(reply, env.counters());
}

// A column alone would not say which condition of the record is at fault.
SymBool read_condition(ShapeEnv& env, io::Json text) {
  const std::string_view source = text.as_string();
  try {
    return env.parse_bool(source);
  } catch (const Error& error) {
    try {
      text.fail("cannot be read");
    } catch (const Error& place) {
      throw Error(error.kind(), std::string(place.what()) + ": " + error.what());
    }
  }
}

void answer_record(io::Json record, const Settings& settings, Reply& reply) {
  ShapeEnv env(settings.env);
  declare_symbols(env, record.find("symbols"));
  Question question;
  for (const io::Json text : record.find("assume").items()) {
    question.options.assumptions.push_back(read_condition(env, text));
    question.assumption_texts.push_back(text.as_string());
  }
  question.query = read_condition(env, record.at("query"));
  answer(env, question, settings, reply);
}

/// Declares the names of `--float`, and under `--min` makes that the bound of all the others.
void answer_inline(const std::string& query, const Arguments& arguments, const Settings& settings,
                   Reply& reply) {
  ShapeEnv env(settings.env);
  for (const std::string& symbol : arguments.values("--float")) {
    if (symbol.find_first_of(".([") == std::string::npos) {
      env.float_symbol(symbol);
    } else {
      env.float_symbol("float_" + std::to_string(env.symbols().size()) + "_",
                       {.source = Source::parse(symbol)});
    }
  }
  SymbolSpec spec;
  if (const auto min = arguments.value("--min")) spec.min = env.parse_int(*min);
  if (const auto max = arguments.value("--max")) spec.max = env.parse_int(*max);
  const std::vector<std::string> assumptions = arguments.values("--assume");
  Question question{.query = parse_declaring(env, query, spec), .by_source = true};
  for (const std::string& text : assumptions) {
    question.options.assumptions.push_back(parse_declaring(env, text, spec));
    question.assumption_texts.push_back(text);
  }
  answer(env, question, settings, reply);
}

int run_prove(const Arguments& arguments) {
  const Settings settings{
      .env = {.use_smt = !arguments.has("--no-smt"), .validate = arguments.has("--validate")},
      .explain = arguments.has("--explain"),
      .smtlib = arguments.has("--smtlib"),
      .counters = arguments.has("--counters")};
  const std::string query = *arguments.value("QUERY");
  Batch batch(arguments);
  if (!names_a_file(query)) {
    batch.answer("", [&](Reply& reply) { answer_inline(query, arguments, settings, reply); });
    return batch.finish();
  }
  for (const char* option : {"--assume", "--min", "--max", "--float"}) {
    if (!arguments.has(option)) continue;
    throw Error(ErrorKind::invalid_argument,
                std::string(option) + " goes with a query; the records of a file have their own");
  }
  io::Input input(query);
  io::RecordReader reader(input);
  batch.answer_records(
      reader, [&](io::Json record, Reply& reply) { answer_record(record, settings, reply); });
  return batch.finish();
}

}  // namespace

Command prove_command() {
  return {
      .name = "prove",
      .summary = "Decide whether a condition on sizes always holds, or show where it fails",
      .parameters =
          {{.name = "QUERY",
            .help =
                "A condition in Python's syntax; or a file of JSON Lines, or - for standard input",
            .required = true},
           {.name = "--assume",
            .help = "A condition to take for granted, such as a bound",
            .value = "CONDITION",
            .repeated = true},
           {.name = "--min", .help = "A lower bound of every integer symbol", .value = "N"},
           {.name = "--max", .help = "An upper bound of every integer symbol", .value = "N"},
           {.name = "--float",
            .help = "A symbol that is a float; the others are integers",
            .value = "NAME",
            .repeated = true},
           {.name = "--no-smt", .help = "Leave Z3 out"},
           {.name = "--explain", .help = "Name the assumptions that a proof uses"},
           {.name = "--smtlib", .help = "Print the query as SMT-LIB, and do not decide it"},
           {.name = "--counters", .help = "Also show which tier settled it"},
           {.name = "--validate", .help = "Have Z3 look for a counterexample to each proof"}},
      .examples =
          "symshape prove 'n // 4 * 4 == n' --assume 'n % 8 == 0'\n"
          "symshape prove 'p // (p // 2) == 2' --min 2\n"
          "symshape prove queries.jsonl --json",
      .run = run_prove,
  };
}

}  // namespace symshape::cli
