#include "cli/output.hpp"

#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

namespace symshape::cli {

void print(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorKind::invalid_file, "cannot write the output: " + cause);
  }
}

std::string describe(const Error& error) {
  return "error[" + std::string(name(error.kind())) + "]: " + error.what() + "\n";
}

void print_error(const Error& error) { std::fputs(describe(error).c_str(), stderr); }

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::limit, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::internal, error.what()};
  }
}

void write_error(io::JsonWriter& out, const Error& error) {
  out.key("error").begin_object();
  out.field("kind", name(error.kind())).field("message", error.what()).end_object();
}

void write_conditions(io::JsonWriter& out, std::string_view key, const std::vector<Guard>& list) {
  out.key(key).begin_array();
  for (const Guard& guard : list) out.value(guard.text);
  out.end_array();
}

}  // namespace symshape::cli
