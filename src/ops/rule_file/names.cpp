#include <map>

#include "ops/rule_file/functions.hpp"
#include "ops/rule_file/syntax.hpp"

namespace symshape::rule_file {
namespace {

class NameResolver {
 public:
  explicit NameResolver(WrittenRule& rule) : rule_(rule) {}

  void run() {
    for (const Parameter& parameter : rule_.parameters) on_data_[parameter.name] = false;
    for (Statement& statement : rule_.statements) resolve(statement);
    if (rule_.returned) resolve(*rule_.returned);
    on_data_.emplace(kResultName, false);
    // Evaluating it again would make new symbols, unrelated to those of the results.
    if (rule_.flops && resolve(*rule_.flops)) {
      rule_.file->fail(rule_.flops->offset,
                       "`flops` must take a size that depends on data from `result`");
    }
  }

 private:
  void resolve(Statement& statement) {
    bool on_data = resolve(statement.value);
    if (statement.kind == Statement::Kind::set_item) {
      on_data |= resolve(statement.index);
      on_data |= look_up(statement.names[0], statement.offset);
    }
    statement.depends_on_data = on_data;
    for (const std::string& name : statement.names) on_data_[name] = on_data;
  }

  bool look_up(const std::string& name, std::size_t offset) const {
    const auto found = on_data_.find(name);
    if (found != on_data_.end()) return found->second;
    rule_.file->fail(offset, "`" + name + "` is no parameter, earlier variable or dtype");
  }

  /// Gives whether the term depends on data.
  bool resolve(Term& term) {
    if (term.kind == Term::Kind::comprehension) return resolve_loop(term);
    if (term.kind == Term::Kind::variable) {
      const std::optional<DType> dtype = parse_dtype(term.words[0]);
      if (!dtype || on_data_.contains(term.words[0])) return look_up(term.words[0], term.offset);
      term = {.offset = term.offset, .constant = *dtype};
    }
    bool on_data = (term.function != nullptr && term.function->depends_on_data) ||
                   (term.op != nullptr && term.op->traits().data_dependent);
    rule_.depends_on_data |= on_data;
    for (Term& operand : term.operands) on_data |= resolve(operand);
    return on_data;
  }

  bool resolve_loop(Term& loop) {
    const bool list_on_data = resolve(loop.operands[0]);
    auto shadowed = on_data_.extract(loop.words[0]);
    on_data_[loop.words[0]] = list_on_data;
    const bool item_on_data = resolve(loop.operands[1]);
    on_data_.erase(loop.words[0]);
    on_data_.insert(std::move(shadowed));
    return list_on_data || item_on_data;
  }

  WrittenRule& rule_;
  /// For each name that has a meaning, whether that depends on data.
  std::map<std::string, bool> on_data_;
};

}  // namespace

void resolve_names(WrittenRule& rule) { NameResolver(rule).run(); }

}  // namespace symshape::rule_file
