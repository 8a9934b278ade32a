#include "solve/z3_check.hpp"

#include <z3.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <string>
#include <symshape/error.hpp>
#include <thread>

#include "io/late_library.hpp"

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

// Most processes never need Z3.
struct Libz3 {
  io::LateLibrary library{SYMSHAPE_LIBZ3};
  SYMSHAPE_LATE_FUNCTION(Z3_del_config);
  SYMSHAPE_LATE_FUNCTION(Z3_del_context);
  SYMSHAPE_LATE_FUNCTION(Z3_get_error_code);
  SYMSHAPE_LATE_FUNCTION(Z3_get_error_msg);
  SYMSHAPE_LATE_FUNCTION(Z3_get_numeral_string);
  SYMSHAPE_LATE_FUNCTION(Z3_get_version);
  SYMSHAPE_LATE_FUNCTION(Z3_interrupt);
  SYMSHAPE_LATE_FUNCTION(Z3_is_numeral_ast);
  SYMSHAPE_LATE_FUNCTION(Z3_mk_config);
  SYMSHAPE_LATE_FUNCTION(Z3_mk_const);
  SYMSHAPE_LATE_FUNCTION(Z3_mk_context);
  SYMSHAPE_LATE_FUNCTION(Z3_mk_int_sort);
  SYMSHAPE_LATE_FUNCTION(Z3_mk_params);
  SYMSHAPE_LATE_FUNCTION(Z3_mk_simple_solver);
  SYMSHAPE_LATE_FUNCTION(Z3_mk_string_symbol);
  SYMSHAPE_LATE_FUNCTION(Z3_model_dec_ref);
  SYMSHAPE_LATE_FUNCTION(Z3_model_eval);
  SYMSHAPE_LATE_FUNCTION(Z3_model_inc_ref);
  SYMSHAPE_LATE_FUNCTION(Z3_params_dec_ref);
  SYMSHAPE_LATE_FUNCTION(Z3_params_inc_ref);
  SYMSHAPE_LATE_FUNCTION(Z3_params_set_bool);
  SYMSHAPE_LATE_FUNCTION(Z3_params_set_uint);
  SYMSHAPE_LATE_FUNCTION(Z3_set_error_handler);
  SYMSHAPE_LATE_FUNCTION(Z3_solver_check);
  SYMSHAPE_LATE_FUNCTION(Z3_solver_dec_ref);
  SYMSHAPE_LATE_FUNCTION(Z3_solver_from_string);
  SYMSHAPE_LATE_FUNCTION(Z3_solver_get_model);
  SYMSHAPE_LATE_FUNCTION(Z3_solver_inc_ref);
  SYMSHAPE_LATE_FUNCTION(Z3_solver_set_params);
};

const Libz3& libz3() {
  static const Libz3 kLibz3;
  return kLibz3;
}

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
          if (ended.wait_for(kDeadline) == std::future_status::timeout)
            libz3().Z3_interrupt(context);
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
    const Z3_config config = libz3().Z3_mk_config();
    context_ = libz3().Z3_mk_context(config);
    libz3().Z3_del_config(config);
    libz3().Z3_set_error_handler(context_, nullptr);
    solver_ = libz3().Z3_mk_simple_solver(context_);
    libz3().Z3_solver_inc_ref(context_, solver_);
    configure();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    if (model_) libz3().Z3_model_dec_ref(context_, model_);
    libz3().Z3_solver_dec_ref(context_, solver_);
    libz3().Z3_del_context(context_);
  }

  Z3_lbool check(const std::string& script, Cancellation* cancellation) {
    libz3().Z3_solver_from_string(context_, solver_, script.c_str());
    if (const Z3_error_code code = libz3().Z3_get_error_code(context_); code != Z3_OK) {
      throw Error(ErrorKind::internal,
                  std::string("Z3 refused a query: ") + libz3().Z3_get_error_msg(context_, code));
    }
    const Z3_lbool answer = search(cancellation);
    if (libz3().Z3_get_error_code(context_) != Z3_OK) return Z3_L_UNDEF;
    if (answer != Z3_L_TRUE) return answer;
    model_ = libz3().Z3_solver_get_model(context_, solver_);
    if (!model_) return Z3_L_UNDEF;
    libz3().Z3_model_inc_ref(context_, model_);
    return answer;
  }

  std::optional<Integer> value(const std::string& name) {
    const Z3_ast constant =
        libz3().Z3_mk_const(context_, symbol(name.c_str()), libz3().Z3_mk_int_sort(context_));
    Z3_ast result = nullptr;
    if (!libz3().Z3_model_eval(context_, model_, constant, true, &result) ||
        !libz3().Z3_is_numeral_ast(context_, result)) {
      return std::nullopt;
    }
    const std::string_view digits = libz3().Z3_get_numeral_string(context_, result);
    return digits.size() < kMaxIntegerBits / 4 ? Integer::parse(digits) : std::nullopt;
  }

 private:
  Z3_lbool search(Cancellation* cancellation) {
    const Deadline deadline(context_);
    if (!cancellation) return libz3().Z3_solver_check(context_, solver_);
    Z3_lbool answer = Z3_L_UNDEF;
    {
      const Cancellation::Listener listener(*cancellation,
                                            [this] { libz3().Z3_interrupt(context_); });
      answer = libz3().Z3_solver_check(context_, solver_);
    }
    cancellation->throw_if_requested();
    return answer;
  }

  Z3_symbol symbol(const char* name) { return libz3().Z3_mk_string_symbol(context_, name); }

  void configure() {
    const Z3_params params = libz3().Z3_mk_params(context_);
    libz3().Z3_params_inc_ref(context_, params);
    libz3().Z3_params_set_uint(context_, params, symbol("rlimit"), kResourceLimit);
    // Otherwise a check swallows the host's SIGINT.
    libz3().Z3_params_set_bool(context_, params, symbol("ctrl_c"), false);
    unsigned version[4] = {};
    libz3().Z3_get_version(&version[0], &version[1], &version[2], &version[3]);
    // Before version 5, only the older arithmetic heeds the limit on nonlinear problems.
    if (version[0] < 5) libz3().Z3_params_set_uint(context_, params, symbol("arith.solver"), 2);
    libz3().Z3_solver_set_params(context_, solver_, params);
    libz3().Z3_params_dec_ref(context_, params);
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
  Session session;
  const auto start = std::chrono::steady_clock::now();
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
