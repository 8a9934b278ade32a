#include <algorithm>
#include <symshape/compile.hpp>
#include <symshape/inspect.hpp>
#include <symshape/stored.hpp>
#include <unordered_map>

#include "cli/batch.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/symbols.hpp"

namespace symshape::cli {
namespace {

/// Up to this many, searching an object for each is quicker than indexing it.
constexpr std::size_t kFewSymbols = 32;

/// The numbers of one call of a program whose signature has only scalars.
struct Scalars {
  std::vector<std::int64_t> ints;
  std::vector<double> floats;

  Call call() const { return {.ints = ints, .floats = floats}; }
};

void answer(const GuardProgram& program, const std::vector<Scalars>& calls, bool explains,
            Reply& reply) {
  if (!reply.as_json) {
    for (const Scalars& scalars : calls) {
      const std::optional<GuardFailure> failure = program.explain(scalars.call());
      reply.text += failure ? "rejected: " + failure->str() + "\n" : "accepted\n";
    }
    return;
  }
  reply.json.key("accepts").begin_array();
  for (const Scalars& scalars : calls) reply.json.value(program.accepts(scalars.call()));
  reply.json.end_array();
  if (!explains) return;
  reply.json.key("failures").begin_array();
  for (const Scalars& scalars : calls) {
    if (const std::optional<GuardFailure> failure = program.explain(scalars.call())) {
      reply.json.begin_object().field("guard", failure->guard).field("origin", failure->origin);
      reply.json.field("values", failure->values).end_object();
    } else {
      reply.json.null();
    }
  }
  reply.json.end_array();
}

void check_record(io::Json record, bool explains, Reply& reply) {
  ShapeEnv env;
  declare_symbols(env, record.find("symbols"));
  const std::vector<SymbolInfo> symbols = env.symbols();
  Signature signature;
  for (const SymbolInfo& symbol : symbols) {
    const Source name = Source::named(symbol.name);
    symbol.is_float ? signature.floats.push_back(name) : signature.ints.push_back({name});
  }
  CompileOptions options;
  for (const io::Json guard : record.at("guards").items()) {
    options.extra_guards.push_back({.condition = env.parse_bool(guard.as_string())});
  }
  std::vector<Scalars> calls;
  for (const io::Json point : record.at("at").items()) {
    Scalars& scalars = calls.emplace_back();
    std::unordered_map<std::string_view, io::Json> by_name;
    if (symbols.size() > kFewSymbols) {
      for (const io::Json value : point.members()) by_name.emplace(value.key(), value);
    }
    for (const SymbolInfo& symbol : symbols) {
      const auto indexed = by_name.find(symbol.name);
      const io::Json value = indexed != by_name.end() ? indexed->second : point.at(symbol.name);
      symbol.is_float ? scalars.floats.push_back(value.as_double())
                      : scalars.ints.push_back(value.as_int());
    }
  }
  answer(compile_guards(env, signature, options), calls, explains, reply);
}

/// One call of a stored environment. What the user leaves out is as it was while tracing.
class StoredCall {
 public:
  StoredCall(ShapeEnv& env, const Signature& signature)
      : env_(env), signature_(signature), symbols_(env.symbols()) {}

  /// `text` is `name=value,name=value`, with a symbol or a source for each name.
  Scalars read(std::string_view text) {
    given_.clear();
    while (!text.empty()) {
      // A source may hold commas and equals signs, but a number holds neither.
      std::size_t equals = text.find('=');
      while (equals != std::string_view::npos && !source_named(text.substr(0, equals))) {
        equals = text.find('=', equals + 1);
      }
      if (equals == std::string_view::npos) {
        throw Error(ErrorKind::invalid_argument,
                    "--at needs NAME=VALUE with a stored symbol or source, not `" +
                        std::string(text) + "`");
      }
      const std::size_t end = std::min(text.find(',', equals), text.size());
      given_.emplace_back(source_named(text.substr(0, equals)),
                          text.substr(equals + 1, end - equals - 1));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    return scalars();
  }

 private:
  static Source source_of(const SymbolInfo& symbol) {
    const Source& source = symbol.is_float ? symbol.float_spec.source : symbol.spec.source;
    return source ? source : Source::named(symbol.name);
  }

  Source source_named(std::string_view name) const {
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    name = name.substr(0, name.find_last_not_of(' ') + 1);
    if (const std::optional<SymbolInfo> symbol = env_.find_symbol(name)) return source_of(*symbol);
    const Source wanted = Source::parse(name);
    for (const Signature::Int& input : signature_.ints) {
      if (input.source == wanted) return input.source;
    }
    for (const Source& source : signature_.floats) {
      if (source == wanted) return source;
    }
    return {};
  }

  template <class Number>
  std::optional<Number> given(const Source& source) const {
    for (const auto& [name, text] : given_) {
      if (name != source) continue;
      ShapeEnv no_symbols;
      std::optional<Number> value;
      if constexpr (std::is_integral_v<Number>) {
        value = no_symbols.parse_int(text).concrete();
      } else {
        value = no_symbols.parse_float(text).concrete();
      }
      if (value) return value;
      throw Error(ErrorKind::invalid_argument,
                  "the value of `" + source.str() + "` does not fit 64 bits");
    }
    return std::nullopt;
  }

  template <class Number>
  static Number required(std::optional<Number> value, const Source& source) {
    if (value) return *value;
    throw Error(ErrorKind::invalid_argument, "--at must give `" + source.str() + "` a value");
  }

  Scalars scalars() const {
    std::unordered_map<std::string_view, std::int64_t> at;
    std::unordered_map<Source, SymInt> usual_ints;
    std::unordered_map<Source, std::optional<double>> usual_floats;
    for (const SourceBinding& binding : env_.bindings()) usual_ints[binding.source] = binding.value;
    for (const SymbolInfo& symbol : symbols_) {
      if (symbol.is_float) {
        usual_floats.emplace(source_of(symbol), symbol.float_spec.hint);
        continue;
      }
      const std::optional<std::int64_t> value = given<std::int64_t>(source_of(symbol));
      if (value || symbol.spec.hint) at[symbol.name] = value ? *value : *symbol.spec.hint;
      usual_ints[source_of(symbol)] = symbol.value;
    }
    const auto evaluated = [&](SymInt size) {
      Assignment own;
      for (const std::string& name : free_symbols(size)) {
        if (const auto found = at.find(name); found != at.end())
          own.push_back({name, found->second});
      }
      return evaluate(size, own);
    };
    Scalars scalars;
    for (const Signature::Int& input : signature_.ints) {
      const std::optional<std::int64_t> value = given<std::int64_t>(input.source);
      scalars.ints.push_back(
          required(value ? value : evaluated(usual_ints.at(input.source)), input.source));
    }
    for (const Source& source : signature_.floats) {
      const std::optional<double> value = given<double>(source);
      scalars.floats.push_back(required(value ? value : usual_floats.at(source), source));
    }
    return scalars;
  }

  ShapeEnv& env_;
  const Signature& signature_;
  std::vector<SymbolInfo> symbols_;
  std::vector<std::pair<Source, std::string_view>> given_;
};

void check_stored(ShapeEnv& env, std::vector<std::string> points, bool explains, Reply& reply) {
  const Signature signature = scalar_signature(env);
  if (points.empty()) points.emplace_back();
  StoredCall reader(env, signature);
  std::vector<Scalars> calls;
  calls.reserve(points.size());
  for (const std::string& point : points) calls.push_back(reader.read(point));
  answer(compile_guards(env, signature), calls, explains, reply);
}

int emit(const std::string& file, const std::string& language) {
  if (language != "c" && language != "python") {
    throw Error(ErrorKind::invalid_argument,
                "--emit needs `c` or `python`, not `" + language + "`");
  }
  const std::unique_ptr<ShapeEnv> env = load(file);
  const Signature signature = scalar_signature(*env);
  print(language == "c" ? emit_c(*env, signature) : emit_python(*env, signature));
  return kSuccess;
}

int run_check(const Arguments& arguments) {
  const std::string file = *arguments.value("FILE");
  const bool explains = arguments.has("--explain");
  if (const auto language = arguments.value("--emit")) return emit(file, *language);
  if (!arguments.has("--at")) {
    return run_batch(arguments, [&](io::Json record, Reply& reply) {
      if (record.find("format") && !record.find("at"))
        return check_stored(*from_stored(record.raw()), {}, explains, reply);
      check_record(record, explains, reply);
    });
  }
  const std::unique_ptr<ShapeEnv> env = load(file);
  Batch batch(arguments);
  batch.answer(
      "", [&](Reply& reply) { check_stored(*env, arguments.values("--at"), explains, reply); });
  return batch.finish();
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .summary = "Compile guards and run them on inputs, or emit them as code",
      .parameters = {{.name = "FILE",
                      .help =
                          "Records as JSON Lines, a stored environment, or - for standard input",
                      .required = true},
                     {.name = "--at",
                      .help = "An input for a stored environment; the rest stay at their hints",
                      .value = "NAME=VALUE,...",
                      .repeated = true},
                     {.name = "--explain", .help = "With --json, also give the guard that fails"},
                     {.name = "--emit",
                      .help = "Print a stored environment's guards as `c` or `python`",
                      .value = "LANGUAGE"}},
      .examples =
          "symshape check guards.json --at 'x.size(0)=12'\nsymshape check guards.json --emit c",
      .run = run_check,
  };
}

}  // namespace symshape::cli
