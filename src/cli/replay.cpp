#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <charconv>
#include <string>
#include <symshape/inspect.hpp>
#include <symshape/shape_env.hpp>
#include <unordered_set>

#include "cli/batch.hpp"
#include "cli/command.hpp"
#include "cli/counters.hpp"
#include "cli/output.hpp"
#include "cli/symbols.hpp"

namespace symshape::cli {
namespace {

bool is_name_part(char c) {
  return c == '_' || c < 0 || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

template <class T>
using ByText = boost::unordered_flat_map<std::string_view, T, std::hash<std::string_view>>;

/// Runs the events of one trace. Most texts come many times, so each is read once.
class Replay {
 public:
  explicit Replay(const EnvOptions& options) : env_(options) {}
  ShapeEnv& env() { return env_; }

  /// Writes the answer to `out`.
  io::JsonWriter& run(io::Json event, io::JsonWriter& out) {
    const io::Json op_member = event.at("op");
    const std::string_view op = op_member.as_string();
    if (op == "symbol") {
      declare(event);
      return out.null();
    }
    if (op != "guard_or" && op != "known" && op != "guard" && op != "check") {
      op_member.expected("one of symbol, guard, known, guard_or and check");
    }
    const std::string_view text = event.at("expr").as_string();
    if (op == "guard") {
      return std::visit([&](auto value) -> io::JsonWriter& { return out.value(env_.guard(value)); },
                        read_value(text));
    }
    const Question& question = read(text);
    if (op == "check") {
      env_.check(question.condition);
      return out.null();
    }
    if (op == "guard_or" && question.is_hinted) return out.value(env_.guard(question.condition));
    const Truth truth = env_.known(question.condition);
    if (truth != Truth::unknown) return out.value(truth == Truth::yes);
    return op == "known" ? out.null() : out.value(event.at("default").as_bool());
  }

 private:
  struct Question {
    SymBool condition;
    bool is_hinted;  // Goes by what is written, even if a symbol cancels.
  };

  void declare(io::Json event) {
    const std::string_view name = event.at("name").as_string();
    declare_symbol(env_, name, event);
    if (!event.find("hint")) unbacked_.insert(name);
  }

  const SymValue& read_value(std::string_view text) {
    auto found = values_.find(text);
    if (found == values_.end()) found = values_.emplace(text, parse(env_, text)).first;
    return found->second;
  }

  const Question& read(std::string_view text) {
    const auto found = questions_.find(text);
    if (found != questions_.end()) return found->second;
    return questions_[text] = {env_.parse_bool(text), !names_unbacked(text)};
  }

  bool names_unbacked(std::string_view text) const {
    for (auto at = text.begin(); !unbacked_.empty() && at != text.end();) {
      const auto first = std::find_if(at, text.end(), is_name_part);
      at = std::find_if_not(first, text.end(), is_name_part);
      if (unbacked_.contains({first, at})) return true;
    }
    return false;
  }

  ShapeEnv env_;
  ByText<Question> questions_;
  ByText<SymValue> values_;
  std::unordered_set<std::string_view> unbacked_;
};

void run_events(Replay& replay, io::Json events, io::JsonWriter& answers) {
  constexpr std::string_view kPrefix = "event ";
  std::size_t index = 0;
  char label[32];
  char* const number = std::copy(kPrefix.begin(), kPrefix.end(), label);
  for (const io::Json event : events.items()) {
    const std::string_view origin(label, std::to_chars(number, std::end(label), index++).ptr);
    try {
      const ShapeEnv::Origin scope(replay.env(), origin);
      replay.run(event, answers);
    } catch (const Error& error) {
      if (std::string_view(error.what()).find(origin) != std::string_view::npos) throw;
      throw Error(error.kind(), std::string(origin) + ": " + error.what());
    }
  }
}

void write_text(std::string& out, ShapeEnv& env, std::size_t events) {
  out += std::to_string(events) + (events == 1 ? " event\n" : " events\n");
  for (const Guard& guard : env.guards())
    out += "guard   " + guard.text + "  (" + guard.origin + ")\n";
  for (const Guard& guard : env.asserts())
    out += "assert  " + guard.text + "  (" + guard.origin + ")\n";
}

int run_replay(const Arguments& arguments) {
  const EnvOptions options{.use_smt = !arguments.has("--no-smt"),
                           .validate = arguments.has("--validate")};
  const bool counts = arguments.has("--counters");
  return run_batch(arguments, [&](io::Json record, Reply& reply) {
    Replay replay(options);
    const io::Json events = record.at("events");
    if (reply.as_json) {
      run_events(replay, events, reply.json.key("answers").begin_array());
      write_conditions(reply.json.end_array(), "guards", replay.env().guards());
      write_conditions(reply.json, "asserts", replay.env().asserts());
    } else {
      std::string unshown;
      io::JsonWriter answers(unshown);
      run_events(replay, events, answers);
      write_text(reply.text, replay.env(), events.items().size());
    }
    if (counts) write_counters(reply, replay.env().counters());
  });
}

}  // namespace

Command replay_command() {
  return {
      .name = "replay",
      .summary = "Run recorded calls on a ShapeEnv, and give the final guards",
      .parameters = {{.name = "FILE",
                      .help = "Traces as JSON Lines, or - for standard input",
                      .required = true},
                     {.name = "--no-smt", .help = "Never ask Z3"},
                     {.name = "--validate", .help = "Have Z3 check each answer"},
                     {.name = "--counters", .help = "Also show what each tier settled"}},
      .examples = "symshape replay examples/trace.jsonl",
      .run = run_replay,
  };
}

}  // namespace symshape::cli
