#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <symshape/context.hpp>
#include <vector>

namespace symshape::python {

namespace py = pybind11;

/// What Python calls a `ShapeEnv`. Each of its values keeps it alive.
class Session : public std::enable_shared_from_this<Session> {
 public:
  explicit Session(std::shared_ptr<ShapeEnv> env) : env_(std::move(env)), context_(*env_) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Holds the session for one call. A callback may let another Python thread run, and that one
  /// is refused, because transactions and interpreters must end in the order in which they began.
  class Use {
   public:
    explicit Use(Session& session);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

    ShapeEnv& env() const { return *session_->env_; }
    Context& context() const { return session_->context_; }
    ShapeEnv* operator->() const { return &env(); }
    bool holds(const Session& session) const { return session_.get() == &session; }

   private:
    std::shared_ptr<Session> session_;
  };

  /// Keeps a C++ scope open for a `with` block. One that is still open when the call that opened it
  /// ends, as in an abandoned generator, is closed then.
  void open(std::shared_ptr<void> scope);
  /// Throws `misuse` unless `scope` is the innermost, and was opened in the running call.
  void close(const std::weak_ptr<void>& scope);

  /// Calls back into Python, which may open scopes but cannot leave one open.
  py::object call_back(const py::object& function, const py::tuple& arguments);

 private:
  struct OpenScope {
    std::shared_ptr<void> scope;
    int callbacks;
  };
  void close_down_to(std::size_t count);

  std::shared_ptr<ShapeEnv> env_;
  Context context_;
  std::vector<OpenScope> scopes_;
  unsigned long thread_ = 0;
  int uses_ = 0;
  int callbacks_ = 0;
};

using SharedSession = std::shared_ptr<Session>;

}  // namespace symshape::python
