#!/usr/bin/env bash
# Installs those of the named tools that are missing, and says what it installs.
# Nothing outside Tilewright's cache folder changes, except where apt is the only way to a tool.
set -euo pipefail

case "$(uname)" in
  Darwin) cache="$HOME/Library/Caches" ;;
  *) cache="${XDG_CACHE_HOME:-$HOME/.cache}" ;;
esac
home="${TILEWRIGHT_HOME:-$cache/tilewright}"
mkdir -p "$home/bin"
home="$(cd "$home" && pwd)"
PATH="$PATH:$home/bin"

has() { command -v "$1" >/dev/null; }
conda="$(command -v micromamba || command -v mamba || command -v conda || true)"

# expose PROGRAM [NAME]: a wrapper and not a link, since these programs find their files from their own path.
expose() {
  local wrapper="$home/bin/${2:-$(basename "$1")}"
  printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$1" >"$wrapper"
  chmod +x "$wrapper"
}

from_apt() {
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  echo "Installing $1 with apt."
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1" >/dev/null
}

# from_system PACKAGE PROGRAM...
from_system() {
  local wanted="$1" package="${1%=*}" program
  shift
  has "$1" && return
  if [ -n "$conda" ]; then
    echo "Installing $package from conda-forge into $home/$package."
    "$conda" create --yes --quiet --prefix "$home/$package" --override-channels --channel conda-forge "$wanted"
    for program; do expose "$home/$package/bin/$program"; done
  elif has apt-get; then
    from_apt "${DEBIAN_NAME:-$package}"
  elif has brew; then
    echo "Installing $package with Homebrew."
    brew install "${package/iverilog/icarus-verilog}"
  else
    echo "$package is missing, and there is no conda, apt or Homebrew to install it with." >&2
    exit 1
  fi
}

from_pypi() {
  echo "Installing $* from PyPI into $home/python."
  if [ ! -x "$home/python/bin/pip" ]; then
    python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv
    python3 -m venv "$home/python"
  fi
  "$home/python/bin/pip" install --quiet --no-compile --disable-pip-version-check "$@"
}

# from_yowasp PACKAGE PROGRAM...
from_yowasp() {
  local package="$1" program
  shift
  for program; do
    has "$program" || has "yowasp-$program" || { from_pypi "yowasp-$package" && expose "$home/python/bin/yowasp-$program"; }
  done
}

litex() {
  has litex-python && return
  from_pypi litex==2024.12 litedram==2024.12 migen==0.10.0
  expose "$home/python/bin/python" litex-python
}

python_packages() {
  local requirements
  requirements="$(dirname "$0")/requirements.txt"
  cmp -s "$requirements" "$home/python/requirements.txt" && return
  from_pypi $(grep -v '^#' "$requirements")
  cp "$requirements" "$home/python/requirements.txt"
}

for tool; do
  case "$tool" in
    verilator) from_system verilator verilator ;;
    iverilog) from_system iverilog iverilog vvp ;;
    # The native build is several times faster, and Debian's is too old.
    yosys) if [ -n "$conda" ]; then from_system yosys=0.69 yosys yosys-abc; else from_yowasp yosys==0.69.0.0.post1233 yosys; fi ;;
    nextpnr) from_yowasp nextpnr-ecp5==0.11.1.0.post826 nextpnr-ecp5 ecppack ;;
    litex) litex ;;
    dtc) DEBIAN_NAME=device-tree-compiler from_system dtc dtc ;;
    tclsh) DEBIAN_NAME=tcl from_system tk tclsh ;;
    python) python_packages ;;
    --home) echo "$home" ;;
    *) echo "No tool is called $tool." >&2 && exit 2 ;;
  esac
done
