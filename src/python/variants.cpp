#include "python/variants.hpp"

#include "python/values.hpp"

namespace symshape::python {
namespace {

frontend::Options options_of(const py::object& adapter) {
  frontend::Options options;
  const auto read = [&]<class T>(T& option, const char* name) {
    option = adapter.attr(name).cast<T>();
  };
  read(options.dynamic, "dynamic");
  read(options.specialize_int, "specialize_int");
  read(options.specialize_float, "specialize_float");
  read(options.allow_recurrent, "allow_recurrent");
  read(options.exporting, "exporting");
  read(options.cache_limit, "cache_limit");
  read(options.array_functions, "array_functions");
  return options;
}

py::list objects_of(const frontend::HostValues& values) {
  py::list objects(values.size());
  Py_ssize_t place = 0;
  for (const frontend::HostValue& value : values) {
    if (!value) throw Error(ErrorKind::misuse, "an input has gone during the call");
    PyList_SET_ITEM(objects.ptr(), place++, PythonHost::object_of(*value).inc_ref().ptr());
  }
  return objects;
}

}  // namespace

PythonFrame::PythonFrame(PythonHost& host, const py::tuple& call)
    : host_(host), locals_(call[0]), globals_(call[1]), transforms_(call[5].cast<std::int64_t>()) {
  modes_.grad = call[2].cast<bool>();
  modes_.inference = call[3].cast<bool>();
  if (!call[4].is_none())
    modes_.autocast = parse_name(parse_dtype, call[4].cast<std::string>(), "dtype");
}

frontend::HostValue PythonFrame::root(const Source& source) const {
  const bool local = source.step() == Source::Step::local;
  if (!local && source.step() != Source::Step::global) return nullptr;
  return host_.adapt(find_item(local ? locals_ : globals_, interned(source.name())));
}

Variants::Variants(const py::object& adapter)
    : host_(std::make_shared<PythonHost>(adapter)), function_(host_, options_of(adapter)) {}

Variants::Turn::Turn(Variants& variants) : variants_(variants) {
  if (variants.busy_)
    throw Error(ErrorKind::misuse, "a traced function was called while its guards were being read");
  variants.busy_ = true;
}

py::list Variants::fetch(const PythonFrame& frame, const std::vector<Source>& sources) const {
  frontend::HostValues values;
  for (const Source& source : sources) values.push_back(function_.fetch(frame, source));
  return objects_of(values);
}

py::object Variants::find(const py::tuple& call) {
  const Turn turn(*this);
  frontend::HostValues inputs;
  const std::shared_ptr<void> number = function_.find(PythonFrame(*host_, call), &inputs);
  if (!number) return py::none();
  return py::make_tuple(*static_cast<const std::size_t*>(number.get()), objects_of(inputs));
}

std::vector<std::string> Variants::explain_miss(const py::tuple& call) {
  const Turn turn(*this);
  std::vector<std::string> reasons;
  for (const GuardFailure& failure : function_.explain_miss(PythonFrame(*host_, call)))
    reasons.push_back(failure.str());
  return reasons;
}

}  // namespace symshape::python
