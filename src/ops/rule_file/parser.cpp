// Reads the version, the schemas and the statements of a rule file.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ops/rule_file/terms.hpp"
#include "ops/schema.hpp"

namespace symshape::rule_file {
namespace {

constexpr std::string_view kRuleFileVersion = "1";

class FileReader {
 public:
  explicit FileReader(const std::shared_ptr<const File>& file) : file_(file), in_(*file) {}

  std::vector<WrittenRule> read() {
    read_version();
    std::vector<WrittenRule> rules;
    while (in_.peek().kind != Token::Kind::file_end) {
      WrittenRule& rule = rules.emplace_back(read_schema());
      while (in_.peek().kind != Token::Kind::schema && in_.peek().kind != Token::Kind::file_end) {
        read_line(rule);
        end_line();
      }
      if (!rule.returned && !rule.results.empty()) {
        file_->fail(rule.offset, "this operator has results, so its rule needs a `return`");
      }
      resolve_names(rule);
    }
    return rules;
  }

 private:
  void end_line() { in_.expect(Token::Kind::line_end, "the end of the line"); }

  void read_version() {
    if (!in_.take("version")) {
      file_->fail(in_.peek().offset, "a rule file starts with the line `version 1`",
                  ErrorKind::invalid_file);
    }
    const Token& version = in_.expect(Token::Kind::number, "a number, as in `version 1`");
    if (version.text != kRuleFileVersion) {
      file_->fail(version.offset, "this symshape reads only version 1", ErrorKind::invalid_file);
    }
    end_line();
  }

  WrittenRule read_schema() {
    const Token& token =
        in_.expect(Token::Kind::schema, "a schema, such as `mylib::twice(Tensor x) -> Tensor`");
    const std::size_t colons = token.text.find("::");
    WrittenRule rule{.file = file_,
                     .offset = token.offset,
                     .space = token.text.substr(0, colons),
                     .schema = token.text.substr(colons + 2)};
    const std::string_view name = detail::schema_name(rule.schema);
    if (name.find_first_of(" :") != name.npos || std::ranges::count(name, '.') > 1 ||
        name.ends_with('.')) {
      file_->fail(token.offset, "a schema starts as `space::name(` or `space::name.overload(`");
    }
    try {
      detail::Signature signature = detail::parse_schema(rule.schema);
      rule.parameters = std::move(signature.parameters);
      rule.results = std::move(signature.results);
    } catch (const Error& error) {
      file_->fail(token.offset, error.what(), error.kind());
    }
    std::set<std::string_view> names;
    for (const Parameter& parameter : rule.parameters) {
      if (parameter.name.empty() || !names.insert(parameter.name).second) {
        file_->fail(token.offset, "each parameter needs a type and a name of its own");
      }
    }
    end_line();
    return rule;
  }

  /// A parameter may have the name of a keyword.
  bool take_keyword(std::string_view word) { return !in_.sees("=", 1) && in_.take(word); }

  void read_line(WrittenRule& rule) {
    const std::size_t offset = in_.peek().offset;
    if (take_keyword("flops")) {
      if (rule.flops) file_->fail(offset, "a rule has only one `flops`");
      rule.flops = in_.term();
    } else if (rule.returned || rule.flops) {
      in_.expected("the next schema, since a rule ends with `return` and then `flops`");
    } else if (take_keyword("return")) {
      if (rule.results.empty()) file_->fail(offset, "this operator has no results");
      rule.returned = in_.terms();
    } else {
      rule.statements.push_back(take_keyword("require") ? requirement() : assignment());
      rule.statements.back().offset = offset;
    }
  }

  Statement requirement() {
    const std::size_t begin = in_.peek().offset;
    Statement statement{.kind = Statement::Kind::require, .value = in_.term()};
    if (in_.take(",")) {
      statement.message = in_.expect(Token::Kind::string, "a message in quotes").text;
      return statement;
    }
    std::string_view written(file_->text.data() + begin, in_.peek().offset - begin);
    written = written.substr(0, written.find_first_of("#\n"));
    statement.message =
        fmt::format("it requires {}", written.substr(0, written.find_last_not_of(" \t") + 1));
    return statement;
  }

  Statement assignment() {
    if (!in_.sees("=", 1) && !in_.sees(",", 1) && !in_.sees("[", 1)) {
      in_.expected("`require`, `return`, `flops`, an assignment or a schema");
    }
    Statement statement;
    do {
      statement.names.push_back(in_.expect(Token::Kind::name, "a name").text);
      if (in_.sees(",")) statement.kind = Statement::Kind::unpack;
    } while (in_.take(",") && !in_.sees("="));
    if (statement.kind == Statement::Kind::assign && in_.take("[")) {
      statement.kind = Statement::Kind::set_item;
      statement.index = in_.term();
      in_.expect("]");
    }
    in_.expect("=");
    statement.value = in_.terms();
    return statement;
  }

  std::shared_ptr<const File> file_;
  TermReader in_;
};

}  // namespace

std::vector<WrittenRule> parse_file(const std::shared_ptr<const File>& file) {
  return FileReader(file).read();
}

}  // namespace symshape::rule_file
