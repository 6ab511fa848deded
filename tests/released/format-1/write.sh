#!/bin/sh
# Commit 6e1bc8c wrote every other file of this folder with these commands. They stand for what
# users have stored, so they are never written again. The tests run the commands elsewhere, to
# compare today's results with them.
#
# Usage: write.sh SOURCES, in an empty folder, with twite on the PATH. SOURCES is the folder of the
# recordings and arrays to start from. If it is `.`, they are made first.
set -eu
from=$1

if [ "$from" = . ]; then
  sky='--freq 1400M --rate 64M --start 2024-05-06T07:08:09.25 --tone 1404M:12 --samples 1024'
  # shellcheck disable=SC2086 # The options are several words.
  twite synth -o real.dada $sky --pols 2 --seed 1
  # shellcheck disable=SC2086
  twite synth -o complex.dada $sky --dtype ci16_le --sideband lower --noise 300 --seed 2
fi

twite info "$from/real.dada" --json >info.summary.json

framing='--channels 16 --integrate 8'
# shellcheck disable=SC2086
{
  twite spectrum "$from/real.dada" -o stokes.npy $framing --products stokes --window hann \
    --tones 1 --json >spectrum.summary.json
  twite spectrum "$from/complex.dada" -o lower.npy $framing --taps 4
  twite spectrum "$from/real.dada" -o kept.npy --channels 16 --integrate 32 --kurtosis 2 --mask mask.npy
  twite spectrum "$from/real.dada" -o floats.fil $framing --products ppqq
  twite spectrum "$from/real.dada" -o bytes.fil $framing --bits 8 --gain 0.05
  twite spectrum "$from/complex.dada" -o table.csv --channels 8 --integrate 64
}

twite channelize "$from/real.dada" -o voltages.npy --channels 16
twite channelize "$from/real.dada" -o floats.dada --channels 16 --bits 32
twite channelize "$from/real.dada" -o bytes.dada --channels 16 --bits 8 --gain 1.5 \
  --json >channelize.summary.json

twite fft "$from/lower.npy" -o bins.npy --json >fft.summary.json

if [ "$from" = . ]; then
  python3 -c 'import sys; sys.stdout.buffer.write(b"P5 24 16 255\n" + bytes(
    (7 * x + 90 * (y > 5) + 60 * (x > y)) % 256 for y in range(16) for x in range(24)))' |
    twite image - scene.pgm
fi
for format in png jpg tif fits npy; do
  twite image "$from/scene.pgm" "uint8.$format" gaussian
done
for format in png tif fits pgm npy; do
  twite image "$from/scene.pgm" "uint16.$format" sobel:wide=1
done
for format in tif fits npy; do
  twite image "$from/scene.pgm" "int16.$format" gx
  twite image "$from/scene.pgm" "float32.$format" sobel:l2=1
done
twite image "$from/scene.pgm" corners.csv corners:distance=3 --json >image.summary.json
