"""What another process uses, from /proc."""

import os
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    # The program's name may hold spaces. User and system time are the 12th and 13th fields after it.
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resources_of(pid: int) -> dict[str, float]:
    proc = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
    return {"rss_mb": int(status["VmRSS"].split()[0]) / 1024, "threads": int(status["Threads"]),
            "descriptors": len(list((proc / "fd").iterdir()))}
