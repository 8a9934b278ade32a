/* Traces a reshape through the C API, and checks the compiled guard on two inputs. */

#include <stdio.h>
#include <stdlib.h>
#include <symshape/symshape.h>

static void ok(symshape_status status) {
  if (status == SYMSHAPE_OK) return;
  fprintf(stderr, "%s\n", symshape_last_error());
  exit(1);
}

int main(void) {
  symshape_env* env = NULL;
  ok(symshape_env_new(0, &env));

  /* x has n rows of 6. n is at least 2, and 8 in this trace. */
  const int64_t min = 2, hint = 8;
  symshape_value *sizes[2], *wanted[2], *arguments[2], *result;
  ok(symshape_symbol(env, "n", &min, NULL, &hint, NULL, &sizes[0]));
  ok(symshape_int(env, 6, &sizes[1]));
  ok(symshape_tensor(env, 2, sizes, NULL, NULL, "float32", NULL, &arguments[0]));

  /* x.view(-1, 4) */
  ok(symshape_int(env, -1, &wanted[0]));
  ok(symshape_int(env, 4, &wanted[1]));
  ok(symshape_list(env, wanted, 2, &arguments[1]));
  ok(symshape_call(env, "aten.view", arguments, NULL, 2, &result));

  char* text = NULL;
  ok(symshape_value_text(result, &text));
  printf("%s\n", text);
  symshape_text_free(text);

  symshape_program* program = NULL;
  ok(symshape_compile_guards(env, NULL, NULL, 0, &program));
  for (int64_t n = 10; n <= 11; ++n) {
    const symshape_inputs inputs = {.ints = &n, .int_count = 1};
    ok(symshape_program_explain(program, &inputs, &text));
    printf("n = %d: %s\n", (int)n, text != NULL ? text : "accepted");
    symshape_text_free(text);
  }

  symshape_program_free(program);
  for (int i = 0; i < 2; ++i) {
    symshape_value_free(sizes[i]);
    symshape_value_free(wanted[i]);
    symshape_value_free(arguments[i]);
  }
  symshape_value_free(result);
  symshape_env_free(env);
  return 0;
}
