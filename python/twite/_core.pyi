from twite._arguments import Array, Handle

version: str

def isa() -> str: ...
def fft_plan(
    source: Array,
    target: Array,
    order: bytes,
    batch_rank: int,
    inverse: bool,
    norm: int,
    kind: int,
    orthogonalize: int,
    threads: int,
    /,
) -> Handle: ...

# Also gives the exponents of one input and of one output.
def fixed_plan(
    source: Array,
    target: Array,
    length: int,
    batch: int,
    real: bool,
    inverse: bool,
    norm: int,
    threads: int,
    /,
) -> tuple[Handle, int, int]: ...
def fft_execute(
    plan: Handle,
    source: Array,
    target: Array,
    source_exponents: Array | None = ...,
    target_exponents: Array = ...,
    /,
) -> None: ...

# Also gives the result's type, and the bytes that it takes.
def pipeline_create(
    height: int, width: int, channels: int, type: int, threads: int, /, *steps: tuple[float, ...]
) -> tuple[Handle, int, int]: ...
def pipeline_run(
    pipeline: Handle, source: Array, source_type: int, target: Array, target_type: int, /
) -> None: ...
def pipeline_corners(pipeline: Handle, source: Array, type: int, mask: Array = ..., /) -> bytes: ...

# Takes the fields of twite_spectrometer_options. Also gives a frame's steps, products and threads.
def spectrometer_create(**options: float) -> tuple[Handle, int, int, int]: ...

# Adds the samples, then the lost steps, and gives the number of rows that it filled.
def spectrometer_advance(
    spectrometer: Handle,
    samples: Array | None,
    lost: int,
    ending: int,
    values: Array,
    valid_frames: Array,
    flags: Array,
    /,
) -> int: ...
def energy_create(
    sysfs_root: bytes, total: str | None, scales: tuple[tuple[str, float], ...], /
) -> Handle: ...

# Each domain's name, meter, place in the total and remark; then the problem and the governor.
def energy_describe(
    meters: Handle, /
) -> tuple[list[tuple[str, str, bool, str | None]], str | None, str | None]: ...
def energy_switch(meters: Handle, region: str, running: bool, /) -> None: ...

# Seconds, joules and fault. Domain -1 is the total.
def energy_read(meters: Handle, region: str, domain: int, /) -> tuple[float, float, int]: ...
