#include "python/session.hpp"

namespace symshape::python {
namespace {

/// Each callback takes C++ stack that Python's own limit does not count.
constexpr int kMaxCallbackDepth = 100;

}  // namespace

Session::~Session() { close_down_to(0); }

Session::Use::Use(Session& session) : session_(session.shared_from_this()) {
  const unsigned long thread = PyThread_get_thread_ident();
  if (session.uses_ > 0 && session.thread_ != thread) {
    throw Error(ErrorKind::misuse, "another thread is using this environment");
  }
  session.thread_ = thread;
  ++session.uses_;
}

Session::Use::~Use() { --session_->uses_; }

void Session::open(std::shared_ptr<void> scope) {
  scopes_.push_back({std::move(scope), callbacks_});
}

void Session::close(const std::weak_ptr<void>& scope) {
  if (scopes_.empty() || scopes_.back().scope != scope.lock() ||
      scopes_.back().callbacks != callbacks_) {
    throw Error(ErrorKind::misuse, "scopes must end in the reverse order of their beginning");
  }
  close_down_to(scopes_.size() - 1);
}

void Session::close_down_to(std::size_t count) {
  while (scopes_.size() > count) {
    const std::shared_ptr<void> last = std::move(scopes_.back().scope);
    scopes_.pop_back();
  }
}

py::object Session::call_back(const py::object& function, const py::tuple& arguments) {
  if (callbacks_ >= kMaxCallbackDepth) {
    throw Error(ErrorKind::limit,
                "callbacks nest at most " + std::to_string(kMaxCallbackDepth) + " deep");
  }
  const std::size_t open_before = scopes_.size();
  ++callbacks_;
  PyObject* result = PyObject_CallObject(function.ptr(), arguments.ptr());
  --callbacks_;
  if (result == nullptr) {
    py::error_already_set error;
    close_down_to(open_before);
    throw std::move(error);
  }
  close_down_to(open_before);
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace symshape::python
