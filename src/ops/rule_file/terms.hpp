#pragma once

#include <string_view>
#include <vector>

#include "ops/rule_file/syntax.hpp"

namespace symshape::rule_file {

/// Goes through a file's tokens, and reads the expressions among them.
class TermReader {
 public:
  explicit TermReader(const File& file) : file_(file), tokens_(tokens_of(file)) {}

  const Token& peek(std::size_t ahead = 0) const;
  const Token& next();
  /// Whether that token is this mark or word.
  bool sees(std::string_view text, std::size_t ahead = 0) const;
  bool take(std::string_view text);
  void expect(std::string_view text);
  const Token& expect(Token::Kind kind, std::string_view what);
  [[noreturn]] void expected(std::string_view what) const;

  Term term();
  /// With commas between them, several make a list.
  Term terms();

 private:
  Term made(Term::Kind kind, std::size_t offset, std::vector<Term> operands) const;
  Term binary(int least_precedence);
  Term prefixed(int least_precedence);
  Term compared(Term first);
  std::string relation();
  Term postfixed();
  Term subscript(Term list);
  Term member(Term tensor);
  Term primary();
  Term number();
  Term named();
  Term item();
  Term bracketed(std::size_t offset, std::string_view closer);
  Term with_arguments(Term::Kind kind, std::size_t offset, std::vector<Term> operands);
  Term applied(const RuleFunction& function, Term call) const;

  const File& file_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace symshape::rule_file
