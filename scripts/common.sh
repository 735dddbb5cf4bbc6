# Sourced by the other scripts: installs what is missing, and builds.
# shellcheck shell=bash disable=SC2034
set -euo pipefail

project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

build_packages=(cmake g++ ninja-build libcli11-dev libfmt-dev libkrb5-dev libsasl2-dev libssl-dev libzookeeper-st-dev
  nlohmann-json3-dev)
sandbox_packages=(zookeeper)
quick_packages=(bats jq libgtest-dev parallel procps python3 python3-kazoo sqlite3 tzdata)
bats_packages=("${quick_packages[@]}" bash-completion default-jdk-headless fish gpg-agent gpgconf iproute2
  krb5-admin-server krb5-kdc krb5-user less libcurator-recipes-java libsasl2-modules libsasl2-modules-gssapi-mit man-db
  openssh-client openssl postgresql-15 python3-prometheus-client python3-yaml systemd zsh)
lint_packages=(clang-format clang-tidy flake8 git jq libgtest-dev mypy shellcheck shfmt)
failover_packages=(iputils-arping iputils-ping)
deb_packages=(build-essential debhelper)

project_version() { sed -n 's/^project(zklock VERSION \([0-9.]*\).*/\1/p' "$project/CMakeLists.txt"; }

# Speaks on stderr only, as stdout may be a command's.
install_packages() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing: ${missing[*]}" >&2
  quietly "${as_root[@]}" apt-get update || echo "Trying with the package lists as they are" >&2
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

# unpack_program PACKAGE PROGRAM: puts it on PATH without installing its package, which would start a server.
unpack_program() {
  local place=$project/build/unpacked as_root=()
  PATH=$PATH:$place/usr/bin
  ! command -v "$2" >/dev/null || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Unpacking $2 from the package $1" >&2
  mkdir -p "$place"
  quietly "${as_root[@]}" apt-get update || echo "Trying with the package lists as they are" >&2
  (cd "$place" && quietly apt-get download "$1")
  dpkg-deb --fsys-tarfile "$place/$1"_*.deb | tar -x -C "$place" "./usr/bin/$2"
  rm "$place/$1"_*.deb
}

# Shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  printf '%s\n' "$output" >&2
  return 1
}

# build NAME [CMAKE OPTIONS...]: builds in $build_dir, under build/, and installs in its folder "installed". Warnings
# and the sanitizers' flags stay out of a plain "cmake -B build" this way.
build() {
  build_dir=$project/build/$1
  if [[ ! -e $build_dir/build.ninja ]]; then
    echo "Building in ${build_dir#"$project/"}; this takes about a minute" >&2
    quietly cmake -S "$project" -B "$build_dir" -G Ninja "${@:2}"
  fi
  compile --target all
  quietly cmake --install "$build_dir" --prefix "$build_dir/installed"
  PATH=$build_dir/installed/bin:$build_dir/tests:$PATH
}

# Nicely, as tests may be running beside it.
compile() { quietly nice -n 19 cmake --build "$build_dir" --parallel "$(nproc)" "$@"; }

build_tests() { build test -DZKLOCK_TESTS=ON; }
build_static() { build static -DZKLOCK_STATIC=ON; }
build_sanitized() { build sanitize -DZKLOCK_TESTS=ON -DZKLOCK_SANITIZE=ON -DCMAKE_BUILD_TYPE=None; }

run_ctest() {
  nice -n 19 ctest --test-dir "$build_dir" --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
}

# run_bats ARGUMENTS...: against a server that the tests share.
run_bats() { zklock-sandbox --set forceSync=no --set maxClientCnxns=0 -- bats --timing --jobs "${TEST_JOBS:-6}" "$@"; }

# cannot_run REASON: ends a test run that this machine is not fit for. CI must leave nothing out.
cannot_run() {
  echo "${CI:+CANNOT BE }SKIPPED: $1"
  [[ ! ${CI:-} ]]
  exit
}
