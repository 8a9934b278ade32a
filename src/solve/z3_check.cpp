#include "solve/z3_check.hpp"

#include <z3.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <string>
#include <symshape/error.hpp>
#include <thread>

namespace symshape::detail {
namespace {

constexpr unsigned kResourceLimit = 200'000;
/// One of Z3's steps takes longer the larger the problem and its numbers are.
constexpr std::size_t kMaxScriptBytes = 32'000;
constexpr std::size_t kMaxNumeralDigits = 100;
/// What a check is charged, by whether it used up its steps.
constexpr Ticks kAnswerTicks = 500'000;
constexpr Ticks kNoAnswerTicks = 6'000'000;
/// On a few problems Z3's steps each take far longer. Only for those does the clock matter: a check
/// that is slow is charged for its time, and one that passes the deadline is stopped.
constexpr std::chrono::milliseconds kSlowCheck{400};
constexpr std::chrono::milliseconds kDeadline{1200};

bool is_too_large(std::string_view script) {
  if (script.size() > kMaxScriptBytes) return true;
  std::size_t digits = 0;
  return std::any_of(script.begin(), script.end(), [&](char c) {
    digits = c >= '0' && c <= '9' ? digits + 1 : 0;
    return digits > kMaxNumeralDigits;
  });
}

/// Interrupts a context that outlives `kDeadline`. Z3's own timeout would leave a thread behind in
/// the host's process.
class Deadline {
 public:
  explicit Deadline(Z3_context context)
      : timer_([context, ended = ended_.get_future()] {
          if (ended.wait_for(kDeadline) == std::future_status::timeout) Z3_interrupt(context);
        }) {}
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() {
    ended_.set_value();
    timer_.join();
  }

 private:
  std::promise<void> ended_;
  std::thread timer_;
};

Ticks cost_of(Z3_lbool answer, std::chrono::nanoseconds time) {
  if (time > kSlowCheck) return time.count() / 10;
  return answer == Z3_L_UNDEF ? kNoAnswerTicks : kAnswerTicks;
}

/// Z3's budget gives the same answer only after the same history, so each check has a new context.
class Session {
 public:
  Session() {
    const Z3_config config = Z3_mk_config();
    context_ = Z3_mk_context(config);
    Z3_del_config(config);
    Z3_set_error_handler(context_, nullptr);
    solver_ = Z3_mk_simple_solver(context_);
    Z3_solver_inc_ref(context_, solver_);
    configure();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    if (model_) Z3_model_dec_ref(context_, model_);
    Z3_solver_dec_ref(context_, solver_);
    Z3_del_context(context_);
  }

  Z3_lbool check(const std::string& script, Cancellation* cancellation) {
    Z3_solver_from_string(context_, solver_, script.c_str());
    if (const Z3_error_code code = Z3_get_error_code(context_); code != Z3_OK) {
      throw Error(ErrorKind::internal,
                  std::string("Z3 refused a query: ") + Z3_get_error_msg(context_, code));
    }
    const Z3_lbool answer = search(cancellation);
    if (Z3_get_error_code(context_) != Z3_OK) return Z3_L_UNDEF;
    if (answer != Z3_L_TRUE) return answer;
    model_ = Z3_solver_get_model(context_, solver_);
    if (!model_) return Z3_L_UNDEF;
    Z3_model_inc_ref(context_, model_);
    return answer;
  }

  std::optional<Integer> value(const std::string& name) {
    const Z3_ast constant = Z3_mk_const(context_, symbol(name.c_str()), Z3_mk_int_sort(context_));
    Z3_ast result = nullptr;
    if (!Z3_model_eval(context_, model_, constant, true, &result) ||
        !Z3_is_numeral_ast(context_, result)) {
      return std::nullopt;
    }
    const std::string_view digits = Z3_get_numeral_string(context_, result);
    return digits.size() < kMaxIntegerBits / 4 ? Integer::parse(digits) : std::nullopt;
  }

 private:
  Z3_lbool search(Cancellation* cancellation) {
    const Deadline deadline(context_);
    if (!cancellation) return Z3_solver_check(context_, solver_);
    Z3_lbool answer = Z3_L_UNDEF;
    {
      const Cancellation::Listener listener(*cancellation, [this] { Z3_interrupt(context_); });
      answer = Z3_solver_check(context_, solver_);
    }
    cancellation->throw_if_requested();
    return answer;
  }

  Z3_symbol symbol(const char* name) { return Z3_mk_string_symbol(context_, name); }

  void configure() {
    const Z3_params params = Z3_mk_params(context_);
    Z3_params_inc_ref(context_, params);
    Z3_params_set_uint(context_, params, symbol("rlimit"), kResourceLimit);
    // Otherwise a check swallows the host's SIGINT.
    Z3_params_set_bool(context_, params, symbol("ctrl_c"), false);
    unsigned version[4] = {};
    Z3_get_version(&version[0], &version[1], &version[2], &version[3]);
    // Before version 5, only the older arithmetic heeds the limit on nonlinear problems.
    if (version[0] < 5) Z3_params_set_uint(context_, params, symbol("arith.solver"), 2);
    Z3_solver_set_params(context_, solver_, params);
    Z3_params_dec_ref(context_, params);
  }

  Z3_context context_ = nullptr;
  Z3_solver solver_ = nullptr;
  Z3_model model_ = nullptr;
};

}  // namespace

bool has_z3() { return true; }

Finding check_with_z3(const SmtScript& script, Cancellation* cancellation, Reserve* reserve) {
  const Finding gave_up{Outcome::unknown, {}, Exhausted::smt};
  // Z3 multiplies every product out, and hardly counts that as steps.
  if (is_too_large(script.text()) || script.has_factored_product()) return gave_up;
  if (reserve && reserve->left() < kNoAnswerTicks) return gave_up;
  const auto start = std::chrono::steady_clock::now();
  Session session;
  const Z3_lbool answer = session.check(script.text(), cancellation);
  if (reserve) reserve->charge(cost_of(answer, std::chrono::steady_clock::now() - start));
  if (answer != Z3_L_TRUE) return answer == Z3_L_FALSE ? Finding{Outcome::impossible} : gave_up;
  Finding finding{Outcome::found};
  for (const Expr symbol : script.symbols()) {
    const std::optional<Integer> value = session.value(SmtScript::name(symbol));
    if (!value) return gave_up;
    finding.model.push_back({symbol, *value});
  }
  return finding;
}

}  // namespace symshape::detail
