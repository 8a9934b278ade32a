#include "cli/counters.hpp"

#include <utility>

namespace symshape::cli {

void write_counters(Reply& reply, const Counters& counters) {
  const std::pair<std::string_view, std::uint64_t> named[] = {
      {"questions", counters.questions},
      {"repeated", counters.repeated},
      {"guards_recorded", counters.guards_recorded},
      {"asserts_recorded", counters.asserts_recorded},
      {"canonical", counters.canonical},
      {"memo", counters.memo},
      {"ranges", counters.ranges},
      {"probing", counters.probing},
      {"linear", counters.linear},
      {"enumeration", counters.enumeration},
      {"smt", counters.smt},
      {"unknown", counters.unknown}};
  if (reply.as_json) {
    reply.json.key("counters").begin_object();
    for (const auto& [name, count] : named) reply.json.field(name, count);
    reply.json.end_object();
    return;
  }
  for (const auto& [name, count] : named) {
    reply.text.append("count   ").append(name).append(" " + std::to_string(count) + "\n");
  }
}

}  // namespace symshape::cli
