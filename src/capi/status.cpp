#include "capi/status.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <symshape/error.hpp>
#include <symshape/version.hpp>

namespace symshape::capi {
namespace {

static_assert(SYMSHAPE_INVALID_ARGUMENT == 1 + static_cast<int>(ErrorKind::invalid_argument));
static_assert(SYMSHAPE_INTERNAL == 1 + static_cast<int>(ErrorKind::internal));

/// Of a fixed size, so that keeping a message cannot fail.
thread_local std::array<char, 4096> last_message;

symshape_status keep(symshape_status status, std::string_view message) noexcept {
  const std::size_t length = std::min(message.size(), last_message.size() - 1);
  std::char_traits<char>::move(last_message.data(), message.data(), length);
  last_message[length] = '\0';
  return status;
}

}  // namespace

symshape_status current_status() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return keep(static_cast<symshape_status>(1 + static_cast<int>(error.kind())), error.what());
  } catch (const std::bad_alloc&) {
    return keep(SYMSHAPE_LIMIT, "out of memory");
  } catch (const std::exception& error) {
    return keep(SYMSHAPE_INTERNAL, error.what());
  } catch (...) {
    return keep(SYMSHAPE_INTERNAL, "a callback threw an unknown exception");
  }
}

void throw_status(symshape_status status) {
  if (status == SYMSHAPE_OK) return;
  const int kind = std::clamp<int>(status, SYMSHAPE_INVALID_ARGUMENT, SYMSHAPE_INTERNAL) - 1;
  throw Error(static_cast<ErrorKind>(kind), last_message.data());
}

void throw_null() { throw Error(ErrorKind::misuse, "a handle or a pointer is null"); }

char* new_text(std::string_view text) {
  char* copy = new char[text.size() + 1];
  *std::copy(text.begin(), text.end(), copy) = '\0';
  return copy;
}

}  // namespace symshape::capi

const char* symshape_version() { return symshape::version().data(); }
const char* symshape_last_error() { return symshape::capi::last_message.data(); }

symshape_status symshape_fail(symshape_status status, const char* message) {
  return symshape::capi::keep(status, message != nullptr ? message : "");
}

void symshape_text_free(char* text) { delete[] text; }
