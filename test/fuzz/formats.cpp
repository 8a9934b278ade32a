// The JSON formats: exported graphs, descriptions, the stored form, and the command's records.

#include <symshape/compare.hpp>
#include <symshape/compile.hpp>
#include <symshape/converter.hpp>
#include <symshape/inference.hpp>
#include <symshape/stored.hpp>

#include "fuzz/oracles.hpp"
#include "fuzz/subcommand.hpp"
#include "fuzz/target.hpp"
#include "guards/stored_form.hpp"
#include "io/json.hpp"

namespace symshape::fuzz {
namespace {

/// The stored form with a hash that fits it, or else no mutation would get past the hash.
std::string with_right_hash(std::string_view input) {
  std::string text(input);
  succeeds([&] { text = write_form(detail::read_fields(io::JsonDocument().parse(input))); });
  return text;
}

void convert_all(const std::vector<DescribedInput>& inputs, SizePolicy sizes) {
  ShapeEnv env({.use_smt = false});
  Converter converter(env);
  for (const DescribedInput& input : inputs) {
    succeeds_or_leaves_no_trace(env, [&] {
      converter.convert(*input.tensor, input.source, TensorPolicy{.every_size = sizes});
    });
  }
  require_guards_hold_at_hints(env);
  env.source_guards();
}

}  // namespace

void fuzz_graph(std::string_view input) {
  if (input.size() % 3 == 0) {
    run_subcommand(cli::infer_command(), input,
                   some_flags(input, {"--json", "--all", "--why", "--keep-going", "--verify"}));
    return;
  }
  succeeds([&] {
    const Graph graph = Graph::parse(input);
    ShapeEnv env({.use_smt = false});
    Context context(env);
    const InferOptions options{.keep_going = input.size() % 2 == 0, .vmap = input.size() % 8 == 1};
    const auto infer = [&] { Inference(context, graph, options).exporter_guards(); };
    if (!succeeds(infer)) return;
    require_guards_hold_at_hints(env);
    require_stored_form_loads(env);
  });
}

void fuzz_descriptions(std::string_view input) {
  run_subcommand(cli::convert_command(), input, some_flags(input, {"--json"}));
  succeeds([&] {
    const std::vector<DescribedInput> inputs = parse_descriptions(input);
    const std::string json = to_json(inputs);
    std::string again;
    succeeds([&] { again = to_json(parse_descriptions(json)); });
    require(again == json, "descriptions read back", json);
    convert_all(inputs, static_cast<SizePolicy>(input.size() % 4));
  });
}

void fuzz_stored(std::string_view input) {
  const std::string text = with_right_hash(input);
  succeeds([&] {
    const std::unique_ptr<ShapeEnv> env = from_stored(text);
    require_stored_form_loads(*env);
    run_subcommand(cli::check_command(), text, some_flags(input, {"--json", "--explain"}));
    const Signature signature = scalar_signature(*env);
    emit_c(*env, signature);
    emit_python(*env, signature);
    compile_asserts(*env, scalar_signature(*env, true));
    env->source_guards();
    // This starts Z3, which takes as long as a hundred runs.
    if (input.size() % 64 == 0) compare({env.get(), from_stored(text).get()});
  });
}

void fuzz_records(std::string_view input) {
  // A key that only its records have picks the subcommand.
  const std::pair<std::string_view, cli::Command (*)()> readers[] = {
      {R"("query")", cli::prove_command},     {R"("events")", cli::replay_command},
      {R"("calls")", cli::transform_command}, {R"("op")", cli::op_command},
      {R"("at")", cli::check_command},        {R"("guards")", cli::simplify_command}};
  cli::Arguments arguments = some_flags(input, {"--json", "--explain", "--counters"});
  if (input.size() % 17 != 0) arguments.add("--no-smt", "true");
  if (input.size() % 5 == 0) arguments.add("--smtlib", "true");
  for (const auto& [key, command] : readers) {
    if (input.find(key) != std::string_view::npos)
      return run_subcommand(command(), input, arguments);
  }
}

}  // namespace symshape::fuzz
