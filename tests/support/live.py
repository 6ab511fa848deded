"""Live sources on loopback: a receiver, and a sender that never overfills its socket."""

import contextlib
import json
import os
import re
import socket
import urllib.request
from pathlib import Path

from command import start, wait_until

# Each test process has an address of its own, so that their ports cannot collide.
HOST = f"127.{1 + os.getpid() // 65536}.{os.getpid() // 256 % 256}.{os.getpid() % 256}"
PORT = 20000 + os.getpid() % 10000
URL = f"udp://{HOST}:{PORT}"
PATIENT = "--timeout 1.5 --ring 64Mi"
NO_PACKETS = dict.fromkeys(("received", "missing", "late", "repeated", "malformed"), 0)
NO_PACKETS |= {"dropped_by_kernel": 0, "dropped_by_overload": 0}


def queued_bytes(host=HOST):
    """In the receiver's socket; None if there is none."""
    local = f"{socket.inet_aton(host)[::-1].hex().upper()}:{PORT:04X}"
    rows = (line.split() for line in Path("/proc/net/udp").read_text().splitlines())
    return next((int(row[4].split(":")[1], 16) for row in rows if row[1] == local), None)


@contextlib.contextmanager
def receiver(arguments, host=HOST, **options):
    """The command, once it listens."""
    with start(arguments, **options) as process:
        try:
            wait_until(lambda: queued_bytes(host) is not None or process.poll() is not None)
            yield process
        finally:
            process.kill()


def send(datagrams):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        burst = 0
        for datagram in datagrams:
            burst += sender.sendto(bytes(datagram), (HOST, PORT)) + 1000
            if burst > 50000:
                wait_until(lambda: not queued_bytes())
                burst = 0


def finish(process):
    """The summary of a command that was given --json."""
    printed, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    return json.loads(printed)


def receive(flags, datagrams, command="spectrum"):
    datagrams = list(datagrams)
    with receiver(f"{command} {URL} {PATIENT} --json {flags}") as process:
        send(datagrams)
        return finish(process)


def refusal(flags, datagrams):
    """The one line of a command that fails."""
    datagrams = list(datagrams)
    with receiver(f"spectrum {URL} {PATIENT} -o never.npy {flags}") as process:
        send(datagrams)
        _, errors = process.communicate(timeout=60)
    assert process.returncode in (1, 2)
    assert not list(Path().glob("never*"))
    (line,) = errors.decode().splitlines()
    return line


def shuffled(rng, items, window):
    items = list(items)
    order = (rng.uniform(0, window, len(items)) + range(len(items))).argsort()
    return [items[i] for i in order]


def page_of(process):
    """The address that --serve prints."""
    return re.fullmatch(r"twite: open (\S+)\n", process.stderr.readline().decode())[1]


def fetch(url, **options):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, **options), timeout=30) as reply:
        return reply.read()


def status_of(page):
    return json.loads(fetch(page + "status"))
