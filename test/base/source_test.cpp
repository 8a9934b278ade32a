#include <doctest/doctest.h>

#include <symshape/source.hpp>
#include <utility>
#include <vector>

#include "support/errors.hpp"

using symshape::Source;
using symshape::SourceClass;
using symshape::test::error_kind_of;

TEST_CASE("each form of source prints as Python and reads back") {
  const Source x = Source::local("x", 0);
  const std::vector<std::pair<Source, std::string>> forms = {
      {Source::named("x").size(1), "x.size(1)"},
      {Source::local("m").attribute("w").item(0), "L['m'].w[0]"},
      {Source::global("table").item("key").item(-1), "G['table']['key'][-1]"},
      {Source::constant("pi"), "C['pi']"},
      {Source::random(2), "R[2]"},
      {x.item(Source::object(3)).stride(0), "L['x'][W[3]].stride(0)"},
      {x.item(Source::Slice{1, std::nullopt, 2}), "L['x'][1::2]"},
      {x.item(Source::Slice{std::nullopt, -1, std::nullopt}), "L['x'][:-1]"},
      {x.iterator_item(2).type().ancestor(1), "type(iterator_item(L['x'], 2)).__mro__[1]"},
      {x.cell_contents().default_argument(0), "L['x'].cell_contents.__defaults__[0]"},
      {x.keyword_default("eps"), "L['x'].__kwdefaults__['eps']"},
      {x.attribute("_base").storage_offset(), "L['x']._base.storage_offset()"},
  };
  for (const auto& form : forms) {
    CHECK(form.first.str() == form.second);
    CHECK(Source::parse(form.second) == form.first);
    CHECK(Source::parse(form.second).hash() == form.first.hash());
  }
}

TEST_CASE("names and keys in a source stay data") {
  const std::vector<std::pair<Source, std::string>> forms = {
      {Source::local("a'] + f() + L['b"), R"(L['a\'] + f() + L[\'b'])"},
      {Source::named("m").attribute("0").attribute("w"), "getattr(m, '0').w"},
      {Source::named("m").attribute("lambda"), "getattr(m, 'lambda')"},
      {Source::named("m").item("a\\\n\xc3\xa9\xff"), "m['a\\\\\\x0a\xc3\xa9\\udcff']"},
      {Source::named("f()").size(0), "N['f()'].size(0)"},
  };
  for (const auto& form : forms) {
    CHECK(form.first.str() == form.second);
    CHECK(Source::parse(form.second) == form.first);
  }
}

TEST_CASE("PyTorch's spellings of a source are read") {
  CHECK(Source::parse("L[\"it's\"].size()[1]") == Source::local("it's").size(1));
}

TEST_CASE("text of no known form is a named root") {
  for (const char* text : {"", "f(x)", "L['x'", "x.", "type(x", "x[a[b[c]]]", "x[1] + 2"}) {
    CHECK(Source::parse(text) == Source::named(text));
  }
}

TEST_CASE("a source's root decides its class") {
  CHECK(Source::local("x").item(0).source_class() == SourceClass::local);
  CHECK(Source::global("x").item(0).source_class() == SourceClass::global);
  CHECK(Source::constant("x").as_module_state().source_class() == SourceClass::constant);
  const Source weight = Source::local("m", 2).as_module_state().attribute("w");
  CHECK(weight.source_class() == SourceClass::module_state);
  CHECK(weight == Source::local("m").attribute("w"));
  CHECK(weight.root().number() == 2);
}

TEST_CASE("different paths are different sources") {
  const Source x = Source::local("x");
  CHECK(x != Source::global("x"));
  CHECK(x.size(0) != x.stride(0));
  CHECK(x.item("w") != x.attribute("w"));
  CHECK(x.item(Source::Slice{0, 4, 1}) != x.item(Source::Slice{0, 4, 2}));
  CHECK(x != Source());
}

TEST_CASE("no source stays no source") {
  CHECK_FALSE(Source().attribute("w").size(0));
  CHECK(Source().str().empty());
  CHECK(error_kind_of([] { Source().step(); }) == "misuse");
}

TEST_CASE("a very long path needs no deep stack") {
  Source path = Source::local("node");
  for (int step = 0; step < 50000; ++step) path = path.attribute("next").type();
  CHECK(Source::parse(path.str()) == path);
  const Source keyed = path.item(Source::object(0));
  CHECK(error_kind_of([&] { path.item(keyed); }) == "limit");
}
