#include "cli/inline_question.hpp"

#include <sys/stat.h>

namespace symshape::cli {

bool names_a_file(const std::string& argument) {
  struct stat status {};
  return argument == "-" || stat(argument.c_str(), &status) == 0 || argument.ends_with(".json") ||
         argument.ends_with(".jsonl") || argument.ends_with(".gz") || argument.ends_with(".txt");
}

}  // namespace symshape::cli
