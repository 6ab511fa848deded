"""Files and layers depend on each other in one direction."""

import graphlib
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from command import BUILD, ROOT

pytestmark = pytest.mark.unsanitized

# Kernel templates include each other on purpose, so the folders that have them are left out.
FOLDERS = ["app", "src/io", "src/stream", "src/radio", "src/mpi", "compat"]
INCLUDE_ROOTS = [ROOT, ROOT / "src", ROOT / "compat/fftw"]


def sources_in(folders):
    return sorted(path for folder in folders for path in (ROOT / folder).rglob("*.[ch]"))


def includes_of(path):
    return re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)


def module_of(path):
    """A source and its header count as one."""
    return str(path.relative_to(ROOT).with_suffix(""))


def test_no_files_include_each_other_in_a_circle():
    graph = graphlib.TopologicalSorter()
    for path in sources_in(FOLDERS):
        places = (
            root / name for name in includes_of(path) for root in [path.parent, *INCLUDE_ROOTS]
        )
        included = {module_of(place) for place in places if place.is_file()}
        graph.add(module_of(path), *included - {module_of(path)})
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        pytest.fail("these include each other: " + " -> ".join(reversed(error.args[1])))


def test_no_include_climbs_out_of_its_layer():
    sources = sources_in(["app", "src", "compat", "include", "python"])
    assert [(path, name) for path in sources for name in includes_of(path) if "../" in name] == []


def preprocess_in(layer, header):
    """Includes the header with the flags that the build gives to a source of the layer."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    entry = next(each for each in entries if Path(each["file"]).parent == ROOT / layer)
    words = shlex.split(entry["command"])
    return subprocess.run(
        [*words[: words.index("-o")], "-E", "-x", "c", "-"],
        input=f'#include "{header}"\n',
        cwd=entry["directory"],
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("layer", "below", "above"),
    [
        ("src/stream", "unpack/shape.h", "radio/power/layout.h"),
        ("src/radio/power", "unpack/shape.h", "io/text/text.h"),
        ("src/io/file", "io/text/text.h", "io/read/reader.h"),
        ("src/io/read", "io/file/input_file.h", "io/write/writer.h"),
        ("src/io/run", "io/write/writer.h", "app/cli/console.h"),
        ("app/cli", "io/read/reader.h", "app/energy/metering.h"),
    ],
)
def test_a_layer_sees_the_headers_below_it_and_not_those_above(layer, below, above):
    downward = preprocess_in(layer, below)
    assert downward.returncode == 0, downward.stderr
    assert any((root / above).is_file() for root in INCLUDE_ROOTS)
    upward = preprocess_in(layer, above)
    assert upward.returncode != 0
    assert above in upward.stderr
