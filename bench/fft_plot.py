"""Draws the speed of each library against the length of the transform."""

from pathlib import Path

from fft_race import Race
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
STYLES = {
    "Twite": ("#D55E00", "o"),
    "system FFTW": ("#56B4E9", "v"),
    "AVX-512 FFTW": ("#0072B2", "^"),
    "IPP": ("#009E73", "s"),
    "MKL": ("#777777", "D"),
}


def short(length: int) -> str:
    unit = min(2, (length.bit_length() - 1) // 10)
    return f"{length >> 10 * unit}{['', 'k', 'M'][unit]}"


def plot(curves: dict[str, list[Race]], title: str, path: Path) -> None:
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(2, 2, sharex=True, sharey="row", squeeze=False)
    for panel, (label, races) in zip(panels.flat, curves.items(), strict=True):
        lengths = [race.problem.points for race in races]
        for name in races[0].seconds:
            colour, marker = STYLES[name]
            speeds = [race.gflops(name) for race in races]
            width = 2.2 if name == "Twite" else 1.1
            panel.plot(lengths, speeds, color=colour, marker=marker, ms=4, lw=width, label=name)
        panel.set_xscale("log", base=2)
        panel.set_xticks(lengths[::2], [short(length) for length in lengths[::2]])
        panel.set(title=label, xlabel="Points", ylabel="GFLOPS")
        panel.label_outer()
        panel.grid(alpha=0.3)
    for panel in panels.flat:
        panel.set_ylim(bottom=0)
    handles, names = panels[0, 0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=100)
