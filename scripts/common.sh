# shellcheck shell=bash
# Shared by the scripts in this folder: packages, the build, and Python environments.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

build_packages=(
  g++ make cmake pkg-config gnuplot-nox python3
  libeigen3-dev libxsimd-dev libcli11-dev nlohmann-json3-dev libfccp-dev libfmt-dev
  libmuparser-dev libutf8proc-dev libtinyxml2-dev libassimp-dev libyaml-cpp-dev
)

# Installs the Debian packages that are missing. Elsewhere it names them and lets the build try.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "Not Debian or Ubuntu. If a step fails, install the equivalents of: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds into the given folder, with any further CMake options, and puts the programs on the PATH.
build_in() {
  need_packages "${build_packages[@]}"
  echo "Building in $1/" >&2
  cmake -B "$@" >/dev/null
  cmake --build "$1" --parallel "$(getconf _NPROCESSORS_ONLN)" >/dev/null
  PATH=$PWD/$1/bin:$PATH
}

# Builds into build/address, with the fuzzer, or into build/thread.
build_sanitized() {
  need_packages doctest-dev clang libclang-rt-dev libomp-dev
  local checks=thread fuzz=OFF
  [[ $1 == thread ]] || checks=address,undefined,fuzzer-no-link fuzz=ON
  build_in "build/$1" -DCMAKE_CXX_COMPILER=clang++ -DGAUSSKIT_TESTS=ON -DGAUSSKIT_FUZZ=$fuzz -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=12 \
    "-DCMAKE_CXX_FLAGS=-O1 -gline-tables-only -fsanitize=$checks -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp"
}

# Makes the virtual environment build/NAME with the given pip requirements, and puts it on the PATH.
python_environment() {
  local folder=build/$1
  shift
  if [[ $(cat "$folder/requirements" 2>/dev/null) != "$*" ]]; then
    need_packages python3-venv
    echo "Installing $* in $folder" >&2
    python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet "$@"
    echo "$*" >"$folder/requirements"
  fi
  PATH=$PWD/$folder/bin:$PATH
}

test_environment() {
  python_environment python-tools 'numpy>=1.26,<3' 'pytest>=8,<10' 'pytest-xdist>=3,<4' "ruff==0.17.8" "mypy==2.5.0"
}
