#include <filesystem>
#include <symshape/onnx.hpp>
#include <symshape/report_page.hpp>
#include <symshape/stored.hpp>

#include "cli/clock.hpp"
#include "cli/command.hpp"
#include "cli/infer_questions.hpp"
#include "cli/infer_report.hpp"
#include "cli/output.hpp"
#include "cli/rules.hpp"
#include "cli/targets.hpp"
#include "io/atomic_file.hpp"

namespace symshape::cli {
namespace {

void save_guards(const Arguments& arguments, const InferReport& report) {
  const bool alone = arguments.has("--no-exporter-guards");
  if (!alone && !report.exporter.unread.empty()) {
    throw Error(ErrorKind::unsupported, "cannot store the exporter's guard `" +
                                            report.exporter.unread.front() +
                                            "`; --no-exporter-guards leaves them out");
  }
  save(report.env, *arguments.value("--save"),
       alone ? std::vector<Guard>() : report.exporter.guards);
}

CostAnswer count_costs(const Inference& inference) {
  const double start = seconds_now();
  return {Costs(inference), seconds_now() - start};
}

void write_page(const Arguments& arguments, const InferReport& report) {
  const std::string file = *arguments.value("FILE");
  PageOptions options{.title = file == "-" ? "" : file.substr(file.rfind('/') + 1)};
  if (report.at) options.at = report.at->sizes;
  if (report.fit) options.memory_bytes = report.fit->bytes;
  io::write_file_atomically(*arguments.value("--html"), report_page(report.inference, options));
}

void refuse_to_replace_inputs(const Arguments& arguments) {
  if (!arguments.has("--html") && !arguments.has("--save")) return;
  std::vector<std::string> inputs = arguments.values(kRulesParameter.name);
  inputs.push_back(*arguments.value("FILE"));
  for (const std::string option : {"--html", "--save"}) {
    const std::optional<std::string> output = arguments.value(option);
    for (const std::string& input : inputs) {
      std::error_code absent;
      if (!output || !std::filesystem::equivalent(input, *output, absent)) continue;
      throw Error(ErrorKind::invalid_argument, option + " would write over the input " + input);
    }
  }
}

bool found_fault(const InferReport& report) {
  return (report.at && !report.at->accepted()) || (report.range && !report.range->holds()) ||
         (report.fit && !report.fit->fit.size) ||
         (report.verification && !report.verification->differences.empty());
}

InferRun first_run(const Graph& graph, const InferOptions& options) {
  try {
    return {graph, options};
  } catch (const Error& error) {
    if (graph.missing_operators().empty() || options.keep_going || options.vmap) throw;
    throw Error(error.kind(), std::string(error.what()) +
                                  "; --keep-going goes on from the metadata that the file stores" +
                                  how_to_write_rule(graph));
  }
}

int infer_file(const Arguments& arguments, int& error_status) {
  const bool sizes_only = arguments.has("--sizes-only");
  if (sizes_only && arguments.has("--save")) {
    throw Error(ErrorKind::invalid_argument,
                "--save stores all guards, so it cannot go with --sizes-only");
  }
  refuse_to_replace_inputs(arguments);
  const double start = seconds_now();
  Registry registry(&Registry::aten());
  read_rules(arguments, registry);
  const Graph graph = Graph::load(*arguments.value("FILE"), &registry);
  const double read_seconds = seconds_now() - start;
  if (arguments.has("--write") && (!is_onnx(graph) || *arguments.value("FILE") == "-")) {
    throw Error(ErrorKind::invalid_argument, "--write needs an ONNX model in a file");
  }
  const SizeQuestions questions(arguments, graph);
  const InferOptions options{.keep_going = arguments.has("--keep-going"),
                             .bounds = questions.widened_bounds(),
                             .vmap = arguments.has("--vmap"),
                             .cpu_backend = cpu_backend(arguments)};
  error_status = kFailure;

  const double decoded = seconds_now();
  InferRun run = first_run(graph, options);
  ShapeEnv& env = run.env;
  const Inference& inference = run.inference;
  InferReport report{env,           graph,
                     inference,     sizes_only ? env.size_guards() : env.guards(),
                     env.asserts(), read_seconds};
  report.infer_seconds = seconds_now() - decoded;

  if (arguments.has("--costs") || arguments.has("--fit")) report.costs = count_costs(inference);
  report.exporter = inference.exporter_guards();
  report.all = arguments.has("--all");
  report.why = arguments.has("--why");
  report.conventions = conventions(graph);
  report.sizes_only = sizes_only || !report.conventions.has_strides;
  report.asks_exporter = !arguments.has("--no-exporter-guards");
  if (arguments.has("--fit")) error_status = kUnusable;
  questions.answer(report, options);
  if (arguments.has("--verify")) report.verification = inference.verify();
  error_status = kUnusable;
  if (arguments.has("--save")) save_guards(arguments, report);
  if (arguments.has("--html")) write_page(arguments, report);
  if (arguments.has("--write"))
    write_onnx(*arguments.value("FILE"), inference, *arguments.value("--write"));
  print(arguments.has("--json") ? to_json(report) : to_text(report));
  return found_fault(report) ? kFailure : kSuccess;
}

int run_infer(const Arguments& arguments) {
  int error_status = kUnusable;
  try {
    return infer_file(arguments, error_status);
  } catch (...) {
    const Error error = current_error();
    if (arguments.has("--json")) {
      std::string text;
      io::JsonWriter out(text);
      write_error(out.begin_object(), error);
      print(text + "}\n");
    }
    // An unsupported graph and a size that cannot be are answers; the call was fine.
    const bool is_answer = error_status == kFailure || error.kind() == ErrorKind::unsupported ||
                           error.kind() == ErrorKind::constraint_violation;
    if (!arguments.has("--json") || !is_answer) print_error(error);
    return is_answer && error.kind() != ErrorKind::invalid_file ? kFailure : kUnusable;
  }
}

}  // namespace

Command infer_command() {
  return {
      .name = "infer",
      .summary = "Infer the shapes and guards of a program",
      .parameters =
          {
              {.name = "FILE",
               .help = "A .pt2 archive, its model.json, an ONNX model, or a graph's JSON; - is "
                       "standard input",
               .required = true},
              {.name = "--all", .help = "Show every value, with its strides"},
              {.name = "--at",
               .help = "Show the shapes at these sizes, or what rejects them",
               .value = "SIZE=N,...",
               .repeated = true},
              {.name = "--range",
               .help = "Say whether the graph holds on these ranges, and if not, the fix",
               .value = "SIZE=MIN..MAX,...",
               .repeated = true},
              {.name = "--costs", .help = "Give the work and the memory as formulas"},
              {.name = "--fit",
               .help = "Find the largest size that fits this memory, such as 24GB",
               .value = "BYTES"},
              {.name = "--over", .help = "The size that --fit varies", .value = "SIZE"},
              {.name = "--html",
               .help = "Write a page that shows sizes, guards and costs at any sizes",
               .value = "PATH"},
              {.name = "--why", .help = "Say where each guard comes from"},
              {.name = "--verify", .help = "Compare with the metadata stored in the file"},
              kRulesParameter,
              {.name = "--keep-going",
               .help = "Past an operator without a rule, go on from the stored metadata"},
              {.name = "--vmap",
               .help = "Map the graph over a new leading dimension of its inputs"},
              kCpuParameter,
              {.name = "--save",
               .help = "Store the symbols and guards, for `check` and `compare`",
               .value = "PATH"},
              {.name = "--write",
               .help = "Write a copy of an ONNX model with the shapes in its value_info",
               .value = "PATH"},
              {.name = "--sizes-only",
               .help = "Leave out strides, and the guards that only they need"},
              {.name = "--no-exporter-guards",
               .help = "Ask --at, --range, --fit and --save about the graph alone"},
          },
      .examples =
          "Examples:\n"
          "  symshape infer model.pt2 --why\n"
          "  symshape infer model.onnx --write shaped.onnx\n"
          "  symshape infer model.pt2 --at 'x.size(0)=1, x.size(2)=96'\n"
          "  symshape infer model.pt2 --fit 24GB --over 'x.size(0)' --html report.html\n"
          "  symshape infer model.pt2 --range 'x.size(0)=1..64'",
      .run = run_infer,
  };
}

}  // namespace symshape::cli
