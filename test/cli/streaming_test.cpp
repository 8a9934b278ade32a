#include <doctest/doctest.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>

#include <array>
#include <utility>

#include "support/command.hpp"

namespace symshape::test {
namespace {

/// `symshape simplify - --json`, with pipes for its input and output and a terminal for its errors.
class Conversation {
 public:
  Conversation() : terminal_(::posix_openpt(O_RDWR | O_NOCTTY)) {
    REQUIRE((terminal_ >= 0 && ::grantpt(terminal_) == 0 && ::unlockpt(terminal_) == 0));
    REQUIRE((::pipe2(input_.data(), O_CLOEXEC) == 0 && ::pipe2(output_.data(), O_CLOEXEC) == 0));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input_[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, ::ptsname(terminal_), O_WRONLY, 0);
    const char* call[] = {std::getenv("SYMSHAPE_COMMAND"), "simplify", "-", "--json", nullptr};
    REQUIRE(::posix_spawn(&process_, call[0], &actions, nullptr, const_cast<char**>(call),
                          environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    ::close(input_[0]);
    ::close(output_[1]);
  }
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() {
    end_input();
    ::waitpid(process_, nullptr, 0);
    ::close(output_[0]);
    ::close(terminal_);
  }

  /// Writes `text`, and waits for a line of output.
  std::string ask(std::string_view text) {
    REQUIRE(::write(input_[1], text.data(), text.size()) == std::ssize(text));
    return read_through(output_[0], "\n");
  }
  void end_input() { ::close(std::exchange(input_[1], -1)); }
  std::string terminal_through(std::string_view end) const { return read_through(terminal_, end); }

 private:
  static std::string read_through(int descriptor, std::string_view end) {
    constexpr int kPatienceMilliseconds = 60'000;
    std::string text;
    pollfd waiting{descriptor, POLLIN, 0};
    for (char c = 0; !text.ends_with(end) && ::poll(&waiting, 1, kPatienceMilliseconds) == 1 &&
                     ::read(descriptor, &c, 1) == 1;) {
      text += c;
    }
    return text;
  }

  int terminal_;
  std::array<int, 2> input_{};
  std::array<int, 2> output_{};
  pid_t process_ = 0;
};

const std::string kQuestion = R"({"id": 1, "guards": []})";
const std::string kAnswer = kQuestion + "\n";

TEST_CASE("a program at a pipe gets each answer before it writes more") {
  Conversation command;
  CHECK(command.ask(kQuestion + "\n") == kAnswer);
  CHECK(command.ask(kQuestion + "\r\n\r\n\r\n") == kAnswer);
  CHECK(command.ask(kQuestion + "\r") == kAnswer);
  CHECK(command.ask(kQuestion + "\n{\n  \"id\": 1,") == kAnswer);
  CHECK(command.ask("\n  \"guards\": []\n}\n\n") == kAnswer);
}

TEST_CASE("a long run shows its progress on a terminal, and erases it at the end") {
  Conversation command;
  CHECK(contains(command.ask("{}\n"), "error"));
  ::usleep(300'000);
  CHECK(command.ask(kQuestion + "\n") == kAnswer);
  command.end_input();
  CHECK(contains(command.terminal_through("2 records, 1 errors"), "2 records, 1 errors"));
  const std::string erase = "\r\033[K";
  CHECK(command.terminal_through(erase).ends_with(erase));
}

}  // namespace
}  // namespace symshape::test
