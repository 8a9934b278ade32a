#include <symshape/frontend/trace.hpp>

#include "python/bindings.hpp"
#include "python/host_values.hpp"

namespace symshape::python {
namespace {

using frontend::HostValue;

/// One call, as the tuple `(locals, globals, grad, inference, autocast, transforms)`.
class PythonFrame : public frontend::Frame {
 public:
  PythonFrame(PythonHost& host, const py::tuple& call)
      : host_(host),
        locals_(call[0]),
        globals_(call[1]),
        transforms_(call[5].cast<std::int64_t>()) {
    modes_.grad = call[2].cast<bool>();
    modes_.inference = call[3].cast<bool>();
    if (!call[4].is_none())
      modes_.autocast = parse_name(parse_dtype, call[4].cast<std::string>(), "dtype");
  }

  HostValue root(const Source& source) const override {
    const bool local = source.step() == Source::Step::local;
    if (!local && source.step() != Source::Step::global) return nullptr;
    const py::str name(source.name().data(), source.name().size());
    return host_.adapt(py::reinterpret_borrow<py::object>(
        PyDict_GetItem((local ? locals_ : globals_).ptr(), name.ptr())));
  }
  Modes modes() const override { return modes_; }
  std::int64_t settings() const override { return transforms_; }

 private:
  PythonHost& host_;
  py::dict locals_;
  py::dict globals_;
  std::int64_t transforms_;
  Modes modes_;
};

/// What a cache hit gives: the number of a variant, and where its inputs are.
struct Entry {
  std::size_t number;
  std::vector<Source> inputs;
};

/// The history and the variants of one function.
struct Cache {
  explicit Cache(frontend::Options options) : function(host, std::move(options)) {}

  std::shared_ptr<PythonHost> host = std::make_shared<PythonHost>();
  frontend::TracedFunction function;
  bool busy = false;
};

/// Reading a value can run Python, which must not come back into the same cache.
class Turn {
 public:
  explicit Turn(Cache& cache) : cache_(cache) {
    if (cache.busy)
      throw Error(ErrorKind::misuse,
                  "a traced function was called while its guards were being read");
    cache.busy = true;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { cache_.busy = false; }

 private:
  Cache& cache_;
};

py::list fetch_all(Cache& cache, const PythonFrame& frame, const std::vector<Source>& sources) {
  py::list values;
  for (const Source& source : sources) {
    const HostValue value = cache.function.fetch(frame, source);
    if (!value) throw Error(ErrorKind::misuse, source.str() + " has gone during the call");
    values.append(PythonHost::object_of(*value));
  }
  return values;
}

py::object find(Cache& cache, const py::tuple& call) {
  const Turn turn(cache);
  const PythonFrame frame(*cache.host, call);
  const auto entry = std::static_pointer_cast<Entry>(cache.function.find(frame));
  if (!entry) return py::none();
  return py::make_tuple(entry->number, fetch_all(cache, frame, entry->inputs));
}

std::vector<std::string> explain_miss(Cache& cache, const py::tuple& call) {
  const Turn turn(cache);
  std::vector<std::string> reasons;
  for (const GuardFailure& failure : cache.function.explain_miss(PythonFrame(*cache.host, call)))
    reasons.push_back(failure.str());
  return reasons;
}

/// A trace with all that it refers to. It holds the call's values.
struct Running {
  Running(std::shared_ptr<Cache> owner, const py::tuple& call)
      : cache(std::move(owner)),
        describer(cache->host->describer()),
        frame(*cache->host, call),
        trace(cache->function, frame) {}

  std::shared_ptr<Cache> cache;
  std::shared_ptr<TorchDescriber> describer;
  PythonFrame frame;
  frontend::Trace trace;
};

/// Meta values may outlive their trace. Once it has finished, they keep only its environment alive.
class PythonTrace {
 public:
  PythonTrace(const std::shared_ptr<Cache>& cache, const py::tuple& call)
      : cache_(cache),
        running_(std::make_shared<Running>(cache, call)),
        owner_(std::make_shared<std::shared_ptr<void>>(running_)),
        session_(
            std::make_shared<Session>(std::shared_ptr<ShapeEnv>(owner_, &running_->trace.env()))) {}

  SharedSession session() const { return session_; }

  /// Runs `step` on the trace, alone.
  template <class Step>
  auto with(Step step) {
    const Turn turn(*cache_);
    const Session::Use use(*session_);
    if (!running_) throw Error(ErrorKind::misuse, "this trace has ended");
    return step(running_->trace);
  }

  py::object meta(const Source& source) {
    return with(
        [&](frontend::Trace& trace) { return to_python(*session_, trace.wrap(source)->meta()); });
  }

  py::list fetch(const std::vector<Source>& sources) {
    return with([&](frontend::Trace&) { return fetch_all(*cache_, running_->frame, sources); });
  }

  void finish() {
    with([&](frontend::Trace& trace) { finished_env_ = trace.finish(trace.constant({})).env; });
  }

  bool install(std::size_t number, std::vector<Source> inputs) {
    const bool added = with([&](frontend::Trace& trace) {
      if (!finished_env_)
        throw Error(ErrorKind::misuse, "a trace must finish before it is installed");
      return trace.install(std::make_shared<Entry>(Entry{number, std::move(inputs)}));
    });
    const std::shared_ptr<Running> ended = std::move(running_);
    *owner_ = finished_env_;
    return added;
  }

 private:
  std::shared_ptr<Cache> cache_;
  std::shared_ptr<Running> running_;
  std::shared_ptr<std::shared_ptr<void>> owner_;
  SharedSession session_;
  std::shared_ptr<ShapeEnv> finished_env_;
};

frontend::Check check_of(std::string_view word) {
  int place = 0;
  for (const std::string_view known :
       {"type", "identity", "equals", "length", "keys", "presence"}) {
    if (known == word) return static_cast<frontend::Check>(place);
    ++place;
  }
  throw Error(ErrorKind::invalid_argument, std::string(word) + " is no kind of guard");
}

void bind_source(py::module_& module) {
  py::class_<Source>(module, "_Source", py::is_final())
      .def_static("parse", &Source::parse)
      .def_static("local", [](std::string_view name) { return Source::local(name); })
      .def_static("global_", &Source::global)
      .def("attribute",
           [](const Source& self, std::string_view name) { return self.attribute(name); })
      .def("index", [](const Source& self, std::int64_t index) { return self.item(index); })
      .def("key", [](const Source& self, std::string_view key) { return self.item(key); })
      .def("type", [](const Source& self) { return self.type(); })
      .def("cell_contents", [](const Source& self) { return self.cell_contents(); })
      .def("size", [](const Source& self, std::int64_t dim) { return self.size(dim); })
      .def("stride", [](const Source& self, std::int64_t dim) { return self.stride(dim); })
      .def("as_module_state", [](const Source& self) { return self.as_module_state(); })
      .def("__str__", [](const Source& self) { return self.str(); });
}

}  // namespace

void bind_frontend(py::module_& module) {
  bind_source(module);
  py::class_<PythonTrace>(module, "_Trace", py::is_final())
      .def_property_readonly("env", [](const PythonTrace& self) { return self.session(); })
      .def("guard",
           [](PythonTrace& self, const Source& source, std::string_view check) {
             self.with([&](frontend::Trace& trace) { trace.guard(source, check_of(check)); });
           })
      .def("wrap",
           [](PythonTrace& self, const Source& source) {
             return self.with([&](frontend::Trace& trace) {
               return static_cast<int>(trace.wrap(source)->kind());
             });
           })
      .def("meta", [](PythonTrace& self, const Source& source) { return self.meta(source); })
      .def("fetch", [](PythonTrace& self,
                       const std::vector<Source>& sources) { return self.fetch(sources); })
      .def("finish", [](PythonTrace& self) { self.finish(); })
      .def("install", [](PythonTrace& self, std::size_t number, std::vector<Source> inputs) {
        return self.install(number, std::move(inputs));
      });
  py::class_<Cache, std::shared_ptr<Cache>>(module, "_Cache", py::is_final())
      .def_static("make",
                  [](std::optional<bool> dynamic, std::size_t limit) {
                    frontend::Options options;
                    options.dynamic = dynamic;
                    options.cache_limit = limit;
                    return std::make_shared<Cache>(std::move(options));
                  })
      .def("find", find)
      .def("explain_miss", explain_miss)
      .def("trace", [](const std::shared_ptr<Cache>& self, const py::tuple& call) {
        if (!self) throw py::type_error("expected a cache");
        return std::make_unique<PythonTrace>(self, call);
      });
}

}  // namespace symshape::python
