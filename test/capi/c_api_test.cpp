#include <doctest/doctest.h>
#include <symshape/symshape.h>

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/paths.hpp"

namespace {

using Handles = std::vector<symshape_value*>;

void ok(symshape_status status) {
  REQUIRE_MESSAGE(status == SYMSHAPE_OK, std::string(symshape_last_error()));
}

std::string text(const symshape_value* value) {
  char* raw = nullptr;
  ok(symshape_value_text(value, &raw));
  std::string copy = raw;
  symshape_text_free(raw);
  return copy;
}

/// An environment with a symbol `n`, which frees what a test makes after it has freed itself.
struct Session {
  Session() {
    ok(symshape_env_new(0, &env));
    const int64_t min = 2;
    const int64_t hint = 8;
    ok(symshape_symbol(env, "n", &min, nullptr, &hint, "x.size(0)", slot()));
  }
  ~Session() {
    symshape_env_free(env);
    for (symshape_value* value : made) symshape_value_free(value);
  }

  symshape_value** slot() { return &made.emplace_back(nullptr); }
  symshape_value* last() const { return made.back(); }
  symshape_value* parse(const char* expression) {
    ok(symshape_parse(env, expression, slot()));
    return last();
  }
  symshape_value* list(const Handles& items) {
    ok(symshape_list(env, items.data(), items.size(), slot()));
    return last();
  }
  symshape_value* tensor(const Handles& sizes) {
    ok(symshape_tensor(env, sizes.size(), sizes.data(), nullptr, nullptr, "float32", nullptr,
                       slot()));
    return last();
  }
  std::string guards() const {
    symshape_guards* list = nullptr;
    size_t count = 0;
    ok(symshape_env_guards(env, &list));
    ok(symshape_guards_size(list, &count));
    std::string joined;
    for (size_t i = 0; i < count; ++i) {
      const char* guard = nullptr;
      ok(symshape_guards_item(list, i, &guard, nullptr));
      joined += std::string(guard) + ";";
    }
    symshape_guards_free(list);
    return joined;
  }

  symshape_env* env = nullptr;
  Handles made;
};

symshape_status sum_of_first(symshape_env* env, const symshape_value* inputs,
                             symshape_value** output, void*) {
  symshape_value* first = nullptr;
  symshape_status status = symshape_list_item(inputs, 0, &first);
  if (status == SYMSHAPE_OK) status = symshape_call(env, "aten.sum", &first, nullptr, 1, output);
  symshape_value_free(first);
  return status;
}

symshape_status refuse(symshape_env*, const symshape_value*, symshape_value**, void*) {
  return symshape_fail(SYMSHAPE_UNSUPPORTED, "not today");
}

}  // namespace

TEST_CASE_FIXTURE(Session, "C builds expressions, guards on them and evaluates them") {
  const Handles operands = {parse("n + 1"), parse("2")};
  ok(symshape_compute(env, "floordiv", operands.data(), 2, slot()));
  const symshape_value* half = last();
  CHECK(text(half) == "(n + 1) // 2");
  const char* name = "n";
  const int64_t at = 5;
  int64_t number = 0;
  ok(symshape_evaluate(half, &name, &at, 1, &number));
  CHECK(number == 3);

  bool answer = false;
  symshape_truth truth = SYMSHAPE_NOT_KNOWN;
  ok(symshape_guard(env, parse("n % 4 == 0"), &answer));
  ok(symshape_known(env, parse("n % 2 == 0"), &truth));
  CHECK(answer);
  CHECK(truth == SYMSHAPE_YES);
  CHECK(guards() == "n % 4 == 0;");
}

TEST_CASE_FIXTURE(Session, "C gets a witness for each outcome of a contingent query") {
  symshape_proof* proof = nullptr;
  symshape_verdict verdict = SYMSHAPE_UNDECIDED;
  ok(symshape_prove(env, parse("n == 2"), nullptr, 0, &proof));
  ok(symshape_proof_verdict(proof, &verdict));
  CHECK(verdict == SYMSHAPE_CONTINGENT);
  ok(symshape_proof_witness(proof, true, "n", slot()));
  CHECK(text(last()) == "2");
  symshape_proof_free(proof);
}

TEST_CASE_FIXTURE(Session, "a null or foreign handle is an error, and writes nothing") {
  Session other;
  bool answer = true;
  CHECK(symshape_guard(env, nullptr, &answer) == SYMSHAPE_MISUSE);
  CHECK(symshape_guard(nullptr, parse("n > 9"), &answer) == SYMSHAPE_MISUSE);
  CHECK(symshape_guard(env, parse("n > 9"), nullptr) == SYMSHAPE_MISUSE);
  CHECK(symshape_guard(env, other.parse("n > 9"), &answer) == SYMSHAPE_MISUSE);
  CHECK(std::string(symshape_last_error()).find("another environment") != std::string::npos);
  CHECK(symshape_tensor_size(nullptr, 0, slot()) == SYMSHAPE_MISUSE);
  CHECK(symshape_parse(env, "n +", slot()) == SYMSHAPE_SYNTAX);
  CHECK(last() == nullptr);
  CHECK(answer);
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Session, "C calls operators with keywords, and defines its own") {
  const Handles arguments = {tensor({parse("n"), parse("6")}), list({parse("1")}), parse("True")};
  const char* names[] = {nullptr, nullptr, "keepdim"};
  ok(symshape_call(env, "aten.sum.dim_IntList", arguments.data(), names, 3, slot()));
  CHECK(text(last()) == "float32[n, 1]");

  ok(symshape_define(env, "host", "total(Tensor self) -> Tensor", sum_of_first, nullptr));
  ok(symshape_call(env, "host.total", arguments.data(), nullptr, 1, slot()));
  CHECK(text(last()) == "float32[]");
  ok(symshape_define(env, "host", "refuse(Tensor self) -> Tensor", refuse, nullptr));
  CHECK(symshape_call(env, "host.refuse", arguments.data(), nullptr, 1, slot()) ==
        SYMSHAPE_UNSUPPORTED);
  CHECK(std::string(symshape_last_error()) == "not today");
}

TEST_CASE_FIXTURE(Session, "C gets a stride that a back end chooses once it names that") {
  const Handles arguments{tensor({parse("n"), parse("3")}), parse("8"), parse("0")};
  const auto transformed = [&] {
    ok(symshape_call(env, "aten.fft_rfft", arguments.data(), nullptr, arguments.size(), slot()));
    return last();
  };
  const symshape_value* likely = transformed();
  bool answer = true;
  ok(symshape_tensor_strides_promised(likely, &answer));
  CHECK_FALSE(answer);
  CHECK(symshape_tensor_stride(likely, 0, slot()) == SYMSHAPE_UNSUPPORTED);
  ok(symshape_tensor_may_fail(likely, &answer));
  CHECK_FALSE(answer);

  CHECK(symshape_env_set_cpu_backend(env, "sparc") == SYMSHAPE_INVALID_ARGUMENT);
  ok(symshape_env_set_cpu_backend(env, "arm"));
  const symshape_value* promised = transformed();
  ok(symshape_tensor_stride(promised, 0, slot()));
  CHECK(text(last()) == "3");
}

TEST_CASE_FIXTURE(Session, "C transforms a callback into per-example gradients") {
  symshape_function* functions[3] = {};
  ok(symshape_function_new(env, sum_of_first, nullptr, &functions[0]));
  ok(symshape_differentiate(functions[0], "grad", nullptr, 0, 0, &functions[1]));
  ok(symshape_vmap(functions[1], nullptr, 0, nullptr, 0, nullptr, &functions[2]));
  const symshape_value* inputs = list({tensor({parse("n"), parse("6")})});
  ok(symshape_function_call(functions[2], inputs, slot()));
  CHECK(text(last()) == "[float32[n, 6]]");
  for (symshape_function* function : functions) symshape_function_free(function);
}

TEST_CASE_FIXTURE(Session, "a program that C compiled reads tensor records and computes sizes") {
  ok(symshape_check(env, parse("n % 2 == 0")));
  const char* source = "x";
  const int32_t rank = 1;
  const symshape_signature signature = {.tensors = &source, .ranks = &rank, .tensor_count = 1};
  symshape_value* half = parse("n // 2");
  symshape_program* program = nullptr;
  symshape_cache* cache = nullptr;
  size_t index = 9;
  ok(symshape_compile_guards(env, &signature, &half, 1, &program));
  ok(symshape_cache_new(1, &cache));
  ok(symshape_cache_add(cache, program, &index));
  CHECK(symshape_cache_add(cache, program, &index) == SYMSHAPE_LIMIT);

  int64_t size = 12;
  const int64_t stride = 1;
  const symshape_tensor_record record = {.sizes = &size, .strides = &stride, .rank = 1};
  const symshape_inputs inputs = {.tensors = &record, .tensor_count = 1};
  int64_t result = 0;
  bool accepted = false;
  ok(symshape_program_run(program, &inputs, &result, 1, &accepted));
  CHECK(accepted);
  CHECK(result == 6);
  ok(symshape_cache_find(cache, &inputs, &result));
  CHECK(result == 0);
  size = 13;
  ok(symshape_cache_find(cache, &inputs, &result));
  CHECK(result == -1);
  symshape_program_free(program);
  symshape_cache_free(cache);
}

TEST_CASE_FIXTURE(Session, "C infers an exported model, and saves and loads the environment") {
  symshape_inference* inference = nullptr;
  CHECK(symshape_infer(env, "no/such/file", &inference) == SYMSHAPE_INVALID_FILE);
  ok(symshape_infer(env, symshape::test::project_file("examples/models/patches.pt2").c_str(),
                    &inference));
  ok(symshape_inference_outputs(inference, slot()));
  CHECK(text(last()).starts_with("[float32["));
  symshape_inference_free(inference);

  const std::string before = guards();
  const symshape::test::TempFile file;
  ok(symshape_env_save(env, file.path().c_str()));
  symshape_env_free(env);
  ok(symshape_env_load(file.path().c_str(), &env));
  CHECK(guards() == before);
}
