"""Starts Open MPI jobs that stay on this machine."""

# Shared memory between the ranks, and loopback to start them.
MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--oversubscribe"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
]
