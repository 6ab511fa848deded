"""Small, valid inputs for each fuzz target, between them with every field that its parser reads."""

import io
import json
import struct
import tarfile
import zlib

import numpy as np

SAMPLES = bytes(range(256)) * 4


def with_flags(files):
    """recording.c takes its flags from the last two bytes: a file, and a pipe with a rate."""
    return [content + flags for content in files for flags in (b"\0\1", b"\x61\2")]


def dada():
    common = (
        "HDR_SIZE 512\nTSAMP 0.25\nFREQ 1400\nBW -16\nNPOL 2\nSOURCE J0437-4715\nTELESCOPE Parkes\n"
        "RA 04:37:15.9\nDEC -47:15:09.1\nOBS_OFFSET 4276224000000\nFILE_SIZE 4096\n"
    )
    extras = [
        "UTC_START 2016-12-31-23:59:59.5\nPICOSECONDS 10\nNBIT 8\nENCODING OFFSETBINARY # c\n",
        "MJD_START 59000.5\r\nNBIT=16\nNDIM 2\nNCHAN 4\nORDER 'TFP'\nENDIAN LITTLE\n",
        "NBIT -32\nNDIM 2\nNCHAN 2\nSTATE Analytic\n",
        "NBIT 8\nNDIM 2\nNCHAN 2\nINSTRUMENT MKBFRo\nDSB 0\n",
        "NBIT 16\nNDIM 2\nNCHAN 2\nINSTRUMENT LowCBF\nOS_FACTOR 4/3\nOBS_OVERLAP 512\n",
        "NBIT 8\nINSTRUMENT CASPSR\nNANT 2\nBYTES_PER_SECOND 8e6\n",
    ]
    parts = [(common + extra).encode().ljust(512, b"\0") + 4 * SAMPLES for extra in extras]
    return with_flags([*parts, *(part + part.replace(b"000000\n", b"004096\n") for part in parts)])


def vdif():
    def frame(number, thread, bits=2, edv=0, channel_bits=0, complex_samples=0, invalid=0):
        legacy = edv is None
        words = [
            invalid << 31 | legacy << 30 | 1000 + number // 4,
            40 << 24 | number % 4,
            channel_bits << 24 | (16 if legacy else 32) // 8 + 8,
            complex_samples << 31 | (bits - 1) << 26 | thread << 16,
        ]
        words += [] if legacy else [edv << 24 | edv % 2 * 512, edv % 2 * 0xACABFEED, 0, 0]
        return struct.pack(f"<{len(words)}I", *words) + SAMPLES[number:][:64]

    kinds = [
        {},
        {"edv": None, "bits": 1, "channel_bits": 2},
        {"edv": 1, "bits": 4, "complex_samples": 1},
        {"edv": 3, "bits": 8},
        {"edv": 4, "bits": 16, "channel_bits": 1},
    ]
    return with_flags(
        b"".join(
            frame(number, thread, invalid=number == 2, **kind)
            for number in ((0, 1, 2, 3) if kind.get("edv") else (0, 1, 2, 3, 4, 6, 5, 9))
            for thread in (1, 0)
        )
        for kind in kinds
    )


def guppi():
    def block(index, **changes):
        cards = {
            **{"BACKEND": "'GUPPI'", "TELESCOP": "'GBT'", "SRC_NAME": "'B1937+21'"},
            **{"RA_STR": "'19:39:38.6'", "DEC_STR": "'+21:34:59'", "OBSFREQ": 1500, "OBSBW": -6.25},
            **{"OBSNCHAN": 2, "NPOL": "'4'", "NBITS": 8, "TBIN": "3.2D-07", "BLOCSIZE": 256},
            **{"STT_IMJD": 58000, "STT_SMJD": 10, "STT_OFFS": 0.5, "PKTSIZE": 64},
            **{"PKTIDX": 4 * index, "PKTFMT": "'1SFA'", **changes},
        }
        header = "".join(f"{key:8}= {value}".ljust(80) for key, value in cards.items())
        header = (header + "END".ljust(80)).encode()
        return header + bytes(-len(header) % 512 if "DIRECTIO" in changes else 0) + SAMPLES[:256]

    kinds = [
        {"DIRECTIO": 1, "NBITS": 4, "PIPERBLK": 4},
        {"NBITS": 2, "NPOL": 1, "PKTFMT": "'SIMPLE'"},
        {"NBITS": 16, "NANTS": 2},
        {"OVERLAP": 16, "PKTSIZE": 32},
        {"NBITS": 16, "DATATYPE": "'FLOAT'", "PKTSTART": 4},
    ]
    return with_flags(b"".join(block(index, **kind) for index in (0, 1, 3)) for kind in kinds)


def sigmf_metadata():
    def capture(start, **more):
        return {f"core:{key}": value for key, value in {"sample_start": start, **more}.items()}

    captures = [
        capture(0, frequency=1e8, datetime="2020-01-01T00:00:00.5Z", global_index=0),
        capture(40, frequency=1e8, global_index=50),
        capture(100, frequency=2e8, datetime="2020-01-01T00:00:01Z"),
    ]
    common = {"core:version": "1.2.0", "core:sample_rate": 1e6, "core:num_channels": 2}
    loose = {"core:dataset": "input.sigmf-data", "core:trailing_bytes": 3, "core:offset": 0}
    kinds = [
        ({"core:datatype": "ci16_be", "core:metadata_only": False}, captures),
        ({"core:datatype": "rf64_le", **loose}, [capture(i, header_bytes=5) for i in (0, 9)]),
    ]
    return [
        json.dumps({"global": {**common, **own}, "captures": parts, "annotations": []}).encode()
        for own, parts in kinds
    ]


def sigmf_archives():
    for meta, form in zip(sigmf_metadata(), (tarfile.PAX_FORMAT, tarfile.GNU_FORMAT), strict=True):
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w", format=form) as archive:
            for kind, data in ("data", SAMPLES), ("meta", meta):
                member = tarfile.TarInfo(f"{'long' * 30}/input.sigmf-{kind}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        yield content.getvalue()
        yield zlib.compress(content.getvalue(), wbits=31)


def sdriq():
    headers = [
        struct.pack("<IQQII", 48000, 10**8, 10**time, bits, 0) for time, bits in [(9, 16), (12, 24)]
    ]
    return with_flags(
        header + struct.pack("<I", zlib.crc32(header)) + SAMPLES for header in headers
    )


def wav():
    def chunk(name, data, size=None):
        return name + struct.pack("<I", len(data) if size is None else size) + data

    def form(code, channels, bits):
        step = channels * bits // 8
        return chunk(
            b"fmt ", struct.pack("<HHIIHH", code, channels, 48000, 48000 * step, step, bits)
        )

    auxi = chunk(b"auxi", struct.pack("<16HI32x", *[2020, 1, 3, 1, 12, 0, 0, 500] * 2, 10**8))
    sizes = chunk(b"ds64", struct.pack("<QQQI", 1096, 1024, 128, 0))
    xml = '<a><Definition RadioCenterFreq="7e6" UTCSeconds="1e9"/></a>'.encode("utf-16-le")
    kiwi = b"".join(
        chunk(b"kiwi", struct.pack("<HII", 1, 9, i * 10**6)) + chunk(b"data", SAMPLES[i:][:192])
        for i in (0, 1, 2, 4, 5)
    )
    return with_flags(
        [
            chunk(b"RIFF", b"WAVE" + form(1, 2, 16) + kiwi),
            chunk(
                b"RIFF",
                b"WAVE" + form(1, 1, 16) + chunk(b"auxi", xml) + 2 * chunk(b"data", SAMPLES),
            ),
            chunk(b"RIFF", b"WAVE" + form(1, 2, 16) + auxi + chunk(b"data", SAMPLES)),
            chunk(b"RIFF", b"WAVE" + form(1, 3, 24) + chunk(b"data", SAMPLES, 0), 0),
            chunk(b"RIFF", b"WAVE" + form(1, 1, 8) + chunk(b"data", SAMPLES) + auxi),
            chunk(b"RF64", b"WAVE" + sizes + form(3, 2, 32) + chunk(b"data", SAMPLES, 2**32 - 1)),
        ]
    )


def npy():
    array = np.arange(24).reshape(2, 3, 4)
    for example in array.astype(">c8"), np.asfortranarray(array, "f2"), array > 5:
        for version in (1, 0), (3, 0):
            content = io.BytesIO()
            np.lib.format.write_array(content, example, version)
            yield content.getvalue()


def image_npy():
    colour = np.arange(24).reshape(2, 4, 3)
    arrays = [colour.astype(dtype) for dtype in ("u1", ">u2", "i1", "f8", "?")]
    arrays += [np.asfortranarray(colour, "f2"), colour[..., 0].astype("<i8")]
    for array in arrays:
        content = io.BytesIO()
        np.save(content, array)
        yield content.getvalue()
        yield content.getvalue() + b"\0"


def image_pnm():
    frames = [
        b"P1\n# comment\n3 2\n010 1 1 0\n",
        b"P2 2 2 1000# comment\n0 1000\n7 8",
        b"P3\r\n1 1\r\n15\r\n1 2 3\r\n",
        b"P4 9 2\n" + SAMPLES[:4],
        b"P5\r\n4 3\r\n255\r\n" + SAMPLES[:12],
        b"P6 2 2 8191\n" + SAMPLES[:24],
    ]
    return [*frames, b"\n".join(frames), b"\n".join(frames) + b"\n"]


def image_y4m():
    for tags, size in (b"", 27), (b" C422", 33), (b" Cmono XCOLORRANGE=LIMITED", 15):
        yield b"YUV4MPEG2 W5 H3 F25:1" + tags + b"\n" + 2 * (b"FRAME\n" + SAMPLES[:size])


def meter_logs():
    """The first byte chooses the flags."""
    logs = [
        "time (s),power_mW\n0,1.5\n1,2e3\n1,4\n# note\n2,\n90,nan\n91,7\n92,",
        '\ufeffTitle\r\n"t";"I [µA]";U\r\ns;;mV\r\n0,5;1,234;2\r\n1,5;"3";4\r\nsum;5;6\r\n',
        "marker time dt_micro current0 power0 power_total\nS 1.7e9 50 1 2 2\nS 1.8e9 50 1 2 2\n",
        "Date\tTime\tAmps\tVolts\r1/2/2024\t11:59:59 PM\t1\t2\r2/2/2024\t0:00:01.5\t1\t2\r",
        "timestamp watts\n2024-01-01 12:00:00 5\n2024-01-01T12:00:01.5Z 6\n",
        "1\n2\n3\n",
        "time_s,energy_uj\n0,100\n1,250\n1,260\n3,900\n4,90",
    ]
    encoded = [*(log.encode() for log in logs), logs[0].encode("utf-16")]
    return [bytes([flags]) + log for log in encoded for flags in (0, 6, 9, 16)]


def spectra():
    """Each file is followed by the one beside it."""

    def saved(array):
        file = io.BytesIO()
        np.save(file, array)
        return file.getvalue()

    def filterbank(bits):
        keys = [
            (b"nchans", "i", 8),
            (b"nbits", "i", bits),
            (b"foff", "d", -1),
            (b"tstart", "d", 6e4),
        ]
        fields = [struct.pack(f"<i{len(k)}s{form}", len(k), k, value) for k, form, value in keys]
        name = b"\x0b\0\0\0source_name\1\0\0\0x"
        return b"\x0c\0\0\0HEADER_START" + b"".join(fields) + name + b"\x0a\0\0\0HEADER_END"

    scales = saved(np.array([[i // 8, 0, i % 8, 1, 2] for i in range(10)], float))
    axes = {"shape": [2, 4, 3], "products": list("IQUV"), "streams": [0, 1], "window": "hann"}
    described = json.dumps({**axes, "start_utc": "2024-03-01T12:00:00Z", "taps": 1}).encode()
    return [
        *(filterbank(bits) + SAMPLES[:64] for bits in (2, 16, 32)),
        filterbank(8) + SAMPLES[:64] + b"<beside>" + scales,
        *(saved(np.ones((2, 4, 3), t)) + b"<beside>" + described for t in ("f4", "c16", "?")),
    ]


def datagrams(flags, packet):
    """For packets.c: a reordered stream with a gap, a pause, a stray and a restart."""
    times = [*range(12), 13, 12, 12, 20, 21, 22, 9999999, *range(23, 30), *range(12)]
    records = []
    for place, time in enumerate(times):
        for stream, content in enumerate(packet(time)):
            delay = 0 if stream else {15: 4, 20: 2, 26: 3}.get(place, 1)
            records.append(bytes([delay, len(content)]) + content)
    return bytes([flags]) + b"".join(records)


def udp_vdif():
    def packets(prefix, edv, bits):
        def packet(time, thread):
            words = 1000 + time // 4000, 40 << 24 | time % 4000, 12, bits - 1 << 26 | thread << 16
            extension = edv << 24 | edv % 2 * 1024 // bits, edv % 2 * 0xACABFEED, 0, 0
            return bytes(prefix) + struct.pack("<8I", *words, *extension) + SAMPLES[time % 9 :][:64]

        return lambda time: [packet(time, 0), packet(time, 1)]

    return [datagrams(0, packets(0, 3, 8)), datagrams(10, packets(8, 0, 2))]


def udp_spead():
    def heap(time, polarisation):
        items = {1: time, 2: 80, 3: 0, 4: 80, 0x1600: 64 * time, 0x3101: polarisation}
        words = [1 << 63 | key << 48 | value for key, value in items.items()]
        return struct.pack(">8Q", 0x5304020600000007, *words, 0x3300 << 48) + SAMPLES[:80]

    return [datagrams(flags, lambda time: [heap(time, 0), heap(time, 1)]) for flags in (0, 0x1A)]


def udp_counted():
    def packets(form):
        return lambda time: [struct.pack(form, time % 65536) + SAMPLES[time % 9 :][:40]]

    return [datagrams(0x11, packets(">Q")), datagrams(0xE5, packets("<H"))]


SEEDS = {
    "udp-counted": udp_counted,
    "udp-spead": udp_spead,
    "udp-vdif": udp_vdif,
    "dada": dada,
    "guppi": guppi,
    "sdriq": sdriq,
    "sigmf": lambda: with_flags(sigmf_archives()),
    "sigmf-meta": lambda: with_flags(sigmf_metadata()),
    "vdif": vdif,
    "wav": wav,
    "image-npy": image_npy,
    "image-pnm": image_pnm,
    "image-y4m": image_y4m,
    "meter-log": meter_logs,
    "npy": npy,
    "spectra": spectra,
    "values": lambda: [
        *(b"2016-12-31T23:59:60.5+02:00", b"20200101 1200 UTC", b"59000.123456789012345678"),
        *(b"-00:12:14.966", b"1420.4 MHz", b"2.4e6S/s", b"256Ki", b"64us", "Nançay".encode()),
    ],
    "wisdom": lambda: [
        b"(fftw-3 fftwf_wisdom #x1\n (a 0 #x2)\n)\n(fftw-3 fftwf_wisdom (b 1) (a 0))"
    ],
}
