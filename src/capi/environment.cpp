#include <symshape/stored.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

namespace {

symshape_env* new_env(std::unique_ptr<ShapeEnv> shapes) {
  const auto env = std::make_shared<symshape_env>(std::move(shapes));
  env->held = env;
  return env.get();
}

}  // namespace

symshape_status symshape_env_new(unsigned flags, symshape_env** env) {
  return give(env, [&] {
    if (flags >= 2U * SYMSHAPE_ENV_VALIDATE) {
      throw Error(ErrorKind::invalid_argument, "unknown flags " + std::to_string(flags));
    }
    return new_env(std::make_unique<ShapeEnv>(
        EnvOptions{.specialize_zero_one = (flags & SYMSHAPE_ENV_KEEP_ZERO_ONE) == 0,
                   .use_smt = (flags & SYMSHAPE_ENV_NO_SMT) == 0,
                   .validate = (flags & SYMSHAPE_ENV_VALIDATE) != 0}));
  });
}

symshape_status symshape_env_load(const char* path, symshape_env** env) {
  return give(env, [&] { return new_env(load(&need(path))); });
}

symshape_status symshape_env_save(symshape_env* env, const char* path) {
  return guarded([&] { save(*need(env).shapes, &need(path)); });
}

symshape_status symshape_env_copy(symshape_env* env, symshape_env** copy) {
  return give(copy, [&] { return new_env(need(env).shapes->copy()); });
}

symshape_status symshape_env_cancel(symshape_env* env) {
  return guarded([&] { need(env).shapes->cancel(); });
}

void symshape_env_free(symshape_env* env) {
  if (env == nullptr) return;
  // Moved out first, because dropping it may destroy the member itself.
  const std::shared_ptr<symshape_env> last = std::move(env->held);
}
