"""--band, and the settings of each --also."""

from pathlib import Path

import numpy as np
import pytest
from command import assert_refused, report, twite
from guppi_files import record, save
from inputs import integers, write_sigmf
from on_ranks import assert_same_as_one_thread, both_kinds
from oracle import read_axes, read_fil, relative_error, write_dada


def guppi(rng, **keys):
    return save(record(rng, count=40, channels=8, **keys)[0])


def dada(rng, order, sign=1):
    keys = {"NCHAN": 8, "NPOL": 2, "NDIM": 2, "BW": 8 * sign, "TSAMP": 1, "ORDER": order}
    write_dada("in.dada", rng.normal(0, 20, 1 << 19).astype("i1").tobytes(), **keys)
    return "in.dada"


def real(rng):
    write_dada("in.dada", rng.normal(0, 20, 1 << 17).astype("i1").tobytes())
    return "in.dada"


SOURCES = {
    "guppi": guppi,
    "guppi, lower": lambda rng: guppi(rng, OBSBW=-8),
    "guppi, 4 bits": lambda rng: guppi(rng, bits=4),
    "tfp": lambda rng: dada(rng, "TFP"),
    "tpf, lower": lambda rng: dada(rng, "TPF", -1),
    "real": real,
}


def frequencies(path):
    axes = read_axes(path)
    return axes["frequency_start_hz"] + axes["frequency_step_hz"] * np.arange(axes["shape"][2])


def band_of(centres, first, last):
    return f"{float(centres[first])!r}:{float(centres[last]) + 1!r}"


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "command",
    [
        "spectrum --integrate 16 --blank-dc",
        "spectrum --taps 2 --kurtosis 2 --integrate 32",
        "channelize",
    ],
)
@pytest.mark.parametrize("shares", [(0.25, 0.5), (0.4, 0.7), (0, 0.1), (0.95, 1)])
@pytest.mark.sampled
def test_a_band_is_that_part_of_the_whole(rng, source, command, shares):
    path = SOURCES[source](rng)
    twite(f"{command} {path} -o all.npy --channels 16")
    centres = frequencies("all.npy")
    first, end = (int(share * len(centres)) for share in shares)
    flags = f"--channels 16 --band {band_of(centres, first, end - 1)}"
    twite(f"{command} {path} -o part.npy {flags}")
    twite(f"{command} - -o piped.npy {flags}", input=Path(path).read_bytes())
    np.testing.assert_allclose(frequencies("part.npy"), centres[first:end], rtol=1e-14)
    np.testing.assert_array_equal(np.load("part.npy"), np.load("all.npy")[..., first:end])
    np.testing.assert_array_equal(np.load("piped.npy"), np.load("part.npy"))


def test_a_dedispersed_band_is_the_same_as_its_part(rng):
    arguments = f"spectrum {dada(rng, 'TFP')} --channels 4 --dm 1"
    twite(f"{arguments} -o all.npy")
    twite(f"{arguments} -o part.npy --band {band_of(frequencies('all.npy'), 3, 9)}")
    assert relative_error(np.load("part.npy"), np.load("all.npy")[..., 3:10]) < 0.02


@both_kinds
def test_ranks_give_the_same_bits(rng, kind):
    arguments = f"spectrum {dada(rng, 'TFP')} -o out.fil --channels 16 --integrate 8"
    assert_same_as_one_thread(
        kind, [3], f"{arguments} --band 1397.3M:1399M --also more.npy:4:2,band=1402M:1403M"
    )


def test_each_further_output_has_its_own_settings(rng):
    path = dada(rng, "TFP")
    own = "--also a,b:c.fil:8:256us,products=stokes,bits=8,band=1401M:1403M --also plain.fil:4:all"
    twite(f"spectrum {path} -o main.fil --channels 64 --band 1397M:1398M --products ppqq {own}")
    alone = {
        "main.fil": "--channels 64 --band 1397M:1398M --products ppqq",
        "a,b:c.fil": "--channels 8 --tsamp 256us --products stokes --bits 8 --band 1401M:1403M",
        "plain.fil": "--channels 4 --band 1397M:1398M --products ppqq",
    }
    for name, flags in alone.items():
        twite(f"spectrum {path} -o alone.fil --force {flags}")
        assert Path(name).read_bytes() == Path("alone.fil").read_bytes()
    header = read_fil("a,b:c.fil")[0]
    assert (header["nifs"], header["nbits"], header["nchans"]) == (4, 8, 17)


def test_a_tuning_outside_a_band_costs_only_that_file(rng):
    captures = [
        {"sample_start": 256 * i, "frequency": hertz} for i, hertz in enumerate([1e8, 2e8, 1e8])
    ]
    write_sigmf("in", integers(rng, (768, 1)), captures)
    said = twite(
        "spectrum in.sigmf-meta -o all.npy --channels 8 --also part.npy:8:all,band=100M:101M"
    )
    assert "retuned to 200 MHz, where no channel lies in --band" in said.stderr
    assert len(list(Path().glob("all*.npy"))) == 3
    assert sorted(path.name for path in Path().glob("part*.npy")) == ["part.npy", "part_0002.npy"]
    np.testing.assert_array_equal(np.load("part_0002.npy"), np.load("all_0002.npy")[..., 4:])


def test_a_baseband_has_negative_frequencies(rng):
    Path("in.bin").write_bytes(rng.normal(0, 9, 4096).astype("i1").tobytes())
    summary = report("spectrum in.bin --dtype ci8 --rate 16k --channels 16 -o x.npy --band -2k:1k")
    assert (summary["channels"], summary["frequency_start_hz"]) == (4, -2000)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--band 1G:1.1G", "its centres go from 1396 MHz"),
        ("--band 1400.01M:1400.02M", "no channel lies in --band"),
        ("--band 1401M:1400M", "a lower and a higher frequency"),
        ("--band 1400M", "a lower and a higher frequency"),
        ("--also x.fil:4:4,band=1:2", "--also x.fil: in.dada: no channel"),
        ("--also x.fil:4:4,bits=3", "whose bits= is"),
        ("--also x.fil:4:4,taps=3", "FILE:CHANNELS:INTEGRATE"),
        ("--also x.fil:4:0.5", "FILE:CHANNELS:INTEGRATE"),
        ("--flatten", "give --plot too"),
    ],
)
def test_what_is_outside_the_recording_or_malformed_is_refused(rng, flags, phrase):
    assert_refused(f"spectrum {dada(rng, 'TFP')} -o out.fil --channels 4 {flags}", 2, phrase)
