"""Polycos as TEMPO writes them, and PSRFITS as astropy reads it."""

from decimal import Decimal
from pathlib import Path

import numpy as np
from astropy.io import fits

LOUD = (
    "--dtype ci8 --rate 20M --freq 600M --pols 2 --duration 0.2 --pulsar 4.1ms:12:10:0.05 "
    "--source J0437-4715 --telescope Parkes --ra 04:37:15.9 --dec -47:15:09.1 "
    "--start 2024-03-01T12:00:00.123456789"
)
TERMS = [3.1e-7, -2.47, 1.3e-4, 7.7e-8, -2.9e-10, 1e-12]


def write_polyco(path, mjd, spin, dm=10, megahertz=1400, blocks=1, minutes=60, terms=TERMS):
    """The blocks do not agree where they meet, so a reader has to take the right one."""
    text = ""
    for block in range(blocks):
        middle = Decimal(float(mjd)) + Decimal(block * minutes) / 1440
        phase = (
            Decimal("0")
            if terms is not TERMS
            else Decimal("-34567890123.654321") + block * Decimal("1000.37")
        )
        text += f"1937+21     1-Mar-24  120000.00{middle:20.11f}{dm:21.6f} -0.628 -6.123\n"
        text += f"{phase:20.6f}{spin:18.12f}{7:5}{minutes:5}{len(terms):5}{megahertz:10.3f}\n"
        for first in range(0, len(terms), 3):
            text += "".join(f"{term:25.17e}" for term in terms[first : first + 3]) + "\n"
    Path(path).write_text(text)


def read_archive(path):
    """The values by (row, product, channel, bin), and the rows."""
    with fits.open(path, memmap=False) as file:
        file.verify("exception")
        header, rows = file["SUBINT"].header, file["SUBINT"].data
    shape = len(rows), header["NPOL"], header["NCHAN"], -1
    scales, offsets = (rows[name].reshape(shape).astype(float) for name in ("DAT_SCL", "DAT_OFFS"))
    return rows["DATA"].reshape(shape) * scales + offsets, rows


def read_search(path):
    """The values by (time, product, channel), each one's step, and the rows."""
    with fits.open(path, memmap=False) as file:
        file.verify("exception")
        header, rows = file["SUBINT"].header, file["SUBINT"].data
    bits = header["NBITS"]
    digits = np.unpackbits(rows["DATA"].ravel()).reshape(-1, bits)
    shape = len(rows), -1, header["NPOL"], header["NCHAN"]
    codes = (digits @ 2 ** np.arange(bits)[::-1]).reshape(shape)
    scales, offsets = (rows[name].reshape(shape).astype(float) for name in ("DAT_SCL", "DAT_OFFS"))
    both = codes * scales + offsets, np.broadcast_to(scales, codes.shape)
    return *(each.reshape(-1, *shape[2:])[: header["NSTOT"]] for each in both), rows
