# Shared by the scripts: installs missing packages and configures a build folder. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

say() { printf '%s\n' "$*" >&2; }

is_installed() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the given Debian packages that are missing, and says which.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu. The build needs your system's equivalents of: $*"
    return
  fi
  local missing=() package
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  [ ${#missing[@]} = 0 ] && return
  as_root apt-get update -qq >&2
  missing=("${missing[@]/#boost/$(boost_to_install)}")
  say "Installing ${missing[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

has_boost() {
  local version
  version=$(sed -n 's/^#define BOOST_VERSION //p' /usr/include/boost/version.hpp 2>/dev/null || true)
  [ "${version:-0}" -ge 108100 ]
}

# Debian 12's default Boost is too old, and later systems have no package of 1.81.
boost_to_install() {
  local default
  default=$(LC_ALL=C apt-cache policy libboost-dev | sed -n 's/.*Candidate: //p')
  if dpkg --compare-versions "${default:-0}" ge 1.81; then
    echo libboost-dev
  else
    echo libboost1.81-dev
  fi
}

install_build_packages() {
  local packages=(g++ meson ninja-build pkg-config libz3-dev libfmt-dev libsimdjson-dev
    libzip-dev libprotozero-dev libutfcpp-dev zlib1g-dev libcli11-dev libdlpack-dev libxbyak-dev
    libjs-chart.js)
  has_boost || packages+=(boost)
  install_packages "${packages[@]}" "$@"
}

# configure FOLDER [OPTION...]: sets a build folder up, or changes its options.
configure() {
  local folder=$1 log
  shift
  if [ -f "$folder/build.ninja" ]; then
    [ $# = 0 ] && return
    log=$(meson configure "$folder" "$@" 2>&1)
  else
    say "Building in $folder"
    log=$(meson setup "$folder" "$root" "$@" 2>&1)
  fi || { say "$log"; return 1; }
}

# build FOLDER [TARGET...]: shows progress on a terminal, and keeps standard output clean.
build() {
  local folder=$1 log
  shift
  if [ -t 2 ]; then
    ninja -C "$folder" -j "$cores" "$@" >&2
  else
    log=$(ninja -C "$folder" -j "$cores" -k 0 "$@" 2>&1) ||
      { grep -v '^\[[0-9]*/' <<<"$log" >&2; return 1; }
  fi
}
