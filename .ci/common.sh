# Shared by the checks: runs steps, counts them, and installs tools. Source it.

source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"
cd "$root" || exit 2

tools=${SYMSHAPE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/symshape}
passed=0
failed=0
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

# step NAME COMMAND...: runs one check, and shows its output only if it fails.
step() {
  local name=$1 start=$SECONDS output
  shift
  if output=$("$@" 2>&1); then
    passed=$((passed + 1))
    echo "ok      $name ($((SECONDS - start)) s)"
  else
    failed=$((failed + 1))
    echo "FAILED  $name ($((SECONDS - start)) s)"
    tail -n 80 <<<"$output" | cut -c 1-400
  fi
}

# Adds the doctest cases of the last `meson test` in a build folder to the counts.
count_cases() {
  local good bad
  while read -r good bad; do
    passed=$((passed + good))
    failed=$((failed + bad))
  done < <(sed -nE 's/^\[doctest\] test cases: .*\| +([0-9]+) passed \| +([0-9]+) failed.*/\1 \2/p' \
    "$1/meson-logs/testlog.txt" 2>/dev/null)
}

# conda_environment NAME PACKAGE...: makes $tools/NAME from conda-forge, unless it is there.
conda_environment() {
  local prefix=$tools/$1
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  command -v micromamba >/dev/null || { say "micromamba is needed to install $*"; return 1; }
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" -c conda-forge "$@" && echo "$*" >"$prefix/.packages"
}

# sanitized_tests FOLDER SANITIZERS [MESON TEST ARGUMENT...]: builds with clang, and tests.
sanitized_tests() {
  local folder=$1 sanitizers=$2
  shift 2
  CC="ccache clang-16" CXX="ccache clang++-16" configure "$folder" --buildtype=plain \
    -Db_ndebug=false -Db_lundef=false -Db_sanitize="$sanitizers" -Dwerror=true \
    -Dcpp_args='-gline-tables-only -fno-sanitize-recover=all' -Dtests=true -Dbenchmarks=true \
    -Dexamples=true &&
    build "$folder" &&
    meson test -C "$folder" --no-rebuild --print-errorlogs "$@"
}

finish() {
  echo "$passed passed, $failed failed"
  [ "$failed" = 0 ]
}
