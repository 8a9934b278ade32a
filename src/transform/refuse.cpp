#include "transform/refuse.hpp"

#include <string>

namespace symshape::transform {

void raise(ErrorKind kind, std::string_view message, std::initializer_list<Value> parts) {
  std::string text;
  for (const Value& part : parts) {
    const std::size_t hole = message.find("{}");
    text += message.substr(0, hole);
    text += part.kind() == Value::Kind::string ? std::string(part.as_string()) : part.str();
    message.remove_prefix(hole + 2);
  }
  throw Error(kind, text.append(message));
}

}  // namespace symshape::transform
