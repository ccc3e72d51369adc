"""Limits that a child process sets on itself, before it touches a file that it cannot trust."""

import sys


def limit_resources(cpu_s: int, memory_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        limits = {resource.RLIMIT_CPU: cpu_s, resource.RLIMIT_DATA: memory_bytes, resource.RLIMIT_CORE: 0}
        for kind, wanted in limits.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (wanted if hard < 0 else min(wanted, hard), hard))
