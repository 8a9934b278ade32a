#include <map>
#include <symshape/converter.hpp>

#include "cli/batch.hpp"
#include "cli/command.hpp"
#include "cli/conversion.hpp"
#include "cli/trace_log.hpp"

namespace symshape::cli {
namespace {

constexpr std::string_view kPolicyWords = R"("static", "dynamic", "duck" or "unbacked")";

std::optional<SizePolicy> parse_policy(std::string_view word) {
  if (word == "static") return SizePolicy::fixed;
  if (word == "dynamic") return SizePolicy::dynamic;
  if (word == "duck") return SizePolicy::duck;
  if (word == "unbacked") return SizePolicy::unbacked;
  return std::nullopt;
}

DimPolicy read_dim_policy(io::Json value) {
  if (value.is_object()) {
    const auto end = [&](std::string_view key) {
      const io::Json bound = value.find(key);
      return bound ? std::optional(bound.as_int()) : std::nullopt;
    };
    return {SizePolicy::dynamic, {end("min"), end("max")}};
  }
  const auto policy = value.is_string() ? parse_policy(value.as_string()) : std::nullopt;
  if (!policy) value.fail("must be a range, or " + std::string(kPolicyWords));
  return *policy;
}

/// The member `policy` of a record, by the tensors' ids as they are written there.
std::map<std::string, TensorPolicy> read_policies(io::Json record) {
  std::map<std::string, io::Json> tensors;
  for (const io::Json tensor : record.find("tensors").items()) {
    const io::Json id = tensor.find("id");
    tensors.emplace(std::to_string(id ? id.as_int() : 0), tensor);
  }
  std::map<std::string, TensorPolicy> policies;
  for (const io::Json words : record.find("policy").members()) {
    const auto tensor = tensors.find(std::string(words.key()));
    if (tensor == tensors.end()) words.fail("is the policy of a tensor that is not described");
    const std::size_t rank = tensor->second.find("size").items().size();
    if (words && words.items().size() != rank) {
      words.fail("has " + std::to_string(words.items().size()) + " words for " +
                 std::to_string(rank) + " dimensions");
    }
    for (const io::Json word : words.items()) {
      policies[tensor->first].sizes.push_back(read_dim_policy(word));
    }
  }
  return policies;
}

void answer(const std::vector<DescribedInput>& inputs,
            const std::map<std::string, TensorPolicy>& policies, SizePolicy others, Reply& reply) {
  Conversion conversion(inputs, [&](const TensorDescription& tensor, const Source&) {
    const auto found = policies.find(std::to_string(tensor.id));
    return found != policies.end() ? found->second : TensorPolicy{.every_size = others};
  });
  if (reply.as_json) {
    conversion.write(reply.json);
  } else {
    reply.text = conversion.text();
  }
}

void answer_log(const TraceLog& log, SizePolicy others, Batch& batch) {
  if (log.records.empty() && log.broken_lines.empty()) {
    throw Error(ErrorKind::invalid_file, "the log describes no tensor");
  }
  for (const LoggedRecord& record : log.records) {
    batch.answer("\"" + std::to_string(record.describer) + "\"",
                 [&](Reply& reply) { answer(record.parse(), {}, others, reply); });
  }
  for (const Error& error : log.broken_lines) {
    batch.answer({}, [&](Reply&) { throw Error(error); });
  }
}

int run_convert(const Arguments& arguments) {
  const std::optional<SizePolicy> others =
      parse_policy(arguments.value("--sizes").value_or("static"));
  if (!others) {
    throw Error(ErrorKind::invalid_argument, "--sizes must be " + std::string(kPolicyWords));
  }
  io::Input input(arguments.value("FILE").value_or("-"));
  io::RecordReader reader(input);
  Batch batch(arguments);
  if (const std::optional<TraceLog> log = read_trace_log(reader)) {
    answer_log(*log, *others, batch);
  } else {
    batch.answer_records(reader, [&](io::Json record, Reply& reply) {
      const std::vector<DescribedInput> inputs = parse_descriptions(record.raw(), record.line());
      answer(inputs, read_policies(record), *others, reply);
    });
  }
  return batch.finish();
}

}  // namespace

Command convert_command() {
  return {"convert",
          "Turn descriptions of real tensors into symbolic ones, with their guards",
          {{.name = "FILE",
            .help = "JSON records or a TORCH_TRACE log; - for standard input",
            .required = true},
           {.name = "--sizes",
            .help = "Policy where a record gives none: static (default), dynamic, duck or unbacked",
            .value = "POLICY"}},
          "  symshape convert trace.log\n"
          "  symshape convert trace.log --sizes dynamic\n"
          "  symshape convert tensors.jsonl --json",
          run_convert};
}

}  // namespace symshape::cli
