#!/usr/bin/env bash
# fetch.sh FOLDER PYTHON: unpacks the programs that the real tests use. It installs nothing.
set -euo pipefail
python=$(realpath --no-symlinks "$2")
rm -rf "$1"; mkdir -p "$1/downloads"; cd "$1/downloads"

wanted=(busybox-static containerd docker.io libnss-wrapper openssh-client openssh-server runc tini)
wanted+=(fish redis-server redis-tools tcsh zsh)
# With whatever they need that this machine lacks.
mapfile -t missing < <(
  apt-get install --simulate --no-install-recommends "${wanted[@]}" | awk '/^Inst/ { print $2 }'
)
apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${wanted[@]}" "${missing[@]}"
for package in *.deb; do dpkg --extract "$package" ../root; done

# Later wheels no longer hold the command.
"$python" -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
  --platform "manylinux_2_39_$(uname -m)" openshell==0.0.106
"$python" -m zipfile --extract openshell-*.whl wheel
install wheel/openshell-*.data/scripts/openshell ../openshell
if ! ../openshell --version >/dev/null 2>&1 && command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$PWD/../glibc" --channel conda-forge --no-deps \
    sysroot_linux-64=2.39
fi
cd ..; rm -rf downloads
