#!/usr/bin/env bash
# Builds the distribution's FFTW source package with AVX2 and AVX-512, which its binary lacks.
# It uses package lists of its own, so it needs no root and changes nothing outside FOLDER.
#
# Usage: bench/build-fftw.sh FOLDER
set -euo pipefail

mkdir -p "$1"
cd "$1"
if [ -e lib/libfftw3f.so.3 ] && [ -e lib/libfftw3.so.3 ]; then
  exit 0
fi
if [ "$(uname -m)" != x86_64 ] || ! command -v apt-get >/dev/null; then
  echo "No AVX-512 FFTW: it is built on x86-64 Debian or Ubuntu only."
  exit 0
fi

echo "Building FFTW with AVX-512 in $1; this takes a few minutes, once."
rm -rf source
mkdir -p apt/lists/partial apt/none source
# shellcheck source=/dev/null
codename=$(. /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016 # apt expands these.
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
  'Created-By: Packages' "Release: $codename" 'Component: main' | sort -u >apt/sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/none"
  -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)"
  -o Dir::Etc::Trusted="$(find /usr/share/keyrings -name '*-archive-keyring.gpg' | grep -E 'debian-a|ubuntu-a' | head -n 1)")
"${apt[@]}" update
"${apt[@]}" source --download-only fftw3
tar -xf fftw3_*.orig.tar.* -C source --strip-components=1

prefix=$PWD
for precision in --enable-float --disable-float; do
  mkdir "source/build$precision"
  (
    cd "source/build$precision" &&
      ../configure --prefix="$prefix" "$precision" --enable-shared --disable-static \
        --disable-fortran --disable-doc --enable-sse2 --enable-avx --enable-avx2 --enable-avx512 &&
      make -j "$(getconf _NPROCESSORS_ONLN)" && make install
  ) >>build.log 2>&1 || {
    echo "FFTW did not build; see $1/build.log" >&2
    exit 1
  }
done
rm -rf source apt
