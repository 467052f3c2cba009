# shellcheck shell=bash
# What the other scripts share: installing what is missing, and building. Source it from the project's root.

# Installs those of the Debian or Ubuntu packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. You need the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing missing packages${as_root:+ with sudo}: ${missing[*]}"
  # One unreachable third-party source fails the update, yet the install may well work.
  "${as_root[@]}" apt-get update -qq || echo "apt-get update failed; trying the package lists at hand" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# The fonts are for jobs/words.yaml. Any further packages are installed in the same step.
need_build_packages() {
  need_packages build-essential cmake pkg-config libyaml-dev zlib1g-dev libssl-dev libpng-dev libjansson-dev \
    libdeflate-dev libisal-dev libjpeg-dev libfreetype-dev libharfbuzz-dev libfribidi-dev fonts-dejavu-core "$@"
}

need_test_packages() {
  need_build_packages libcmocka-dev python3-pytest python3-numpy python3-pil python3-jsonschema python3-yaml \
    netpbm pngcheck libdeflate-tools graphviz groff-base strace ffmpeg webp libavif-bin librsvg2-bin \
    python3-freetype python3-fonttools "$@"
}

# usage: need_python_packages FOLDER REQUIREMENTS [PIP FLAG]...
# Keeps a virtual environment in step with a requirements file. It also sees the system's modules.
need_python_packages() {
  local folder=$1 requirements=$2
  cmp -s "$requirements" "$folder/requirements.txt" && return
  need_packages python3-venv
  echo "Installing $requirements into $folder"
  /usr/bin/python3 -m venv --clear --system-site-packages "$folder"
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements" "${@:3}"
  cp "$requirements" "$folder/requirements.txt"
}

# usage: build FOLDER TARGET [CMAKE FLAG]...
build() {
  cmake -S . -B "$1" "${@:3}"
  cmake --build "$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
