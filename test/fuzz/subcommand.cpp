#include "fuzz/subcommand.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "fuzz/target.hpp"
#include "io/input.hpp"
#include "io/json.hpp"
#include "support/files.hpp"

namespace symshape::fuzz {
namespace {

/// Collects what is written to a C stream. The descriptor stays, for the sanitizers' reports.
class Capture {
 public:
  explicit Capture(std::FILE*& stream)
      : stream_(stream), original_(std::exchange(stream, ::open_memstream(&text_, &size_))) {}
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    std::fclose(std::exchange(stream_, original_));
    std::free(text_);
  }

  std::string_view text() {
    std::fflush(stream_);
    return {text_, size_};
  }

 private:
  char* text_ = nullptr;
  std::size_t size_ = 0;
  std::FILE*& stream_;
  std::FILE* original_;
};

void require_json_lines(std::string_view output) {
  io::Input lines(io::open_memory(output));
  io::JsonDocument document;
  while (const auto line = lines.next_line()) {
    io::Json answer;
    require(succeeds([&] { answer = document.parse(*line); }), "--json prints JSON", *line);
    require(answer.find("error").find("kind").raw() != R"("internal")", "no error is internal",
            *line);
  }
}

}  // namespace

void run_subcommand(const cli::Command& command, std::string_view content,
                    cli::Arguments arguments) {
  const test::TempFile file(content);
  arguments.add(command.parameters.front().name, file.path());
  Capture out(stdout);
  Capture err(stderr);
  succeeds([&] { command.run(arguments); });
  if (arguments.has("--json")) require_json_lines(out.text());
  require(!err.text().starts_with("error[internal]"), "no error is internal", err.text());
}

cli::Arguments some_flags(std::string_view input, std::initializer_list<std::string_view> flags) {
  cli::Arguments arguments;
  std::size_t bits = input.size();
  for (const std::string_view flag : flags) {
    if (bits % 2 == 1) arguments.add(flag, "true");
    bits /= 2;
  }
  return arguments;
}

}  // namespace symshape::fuzz
