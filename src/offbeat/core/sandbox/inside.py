"""The confined process: it locks itself in, checks the locks, and only then reads the program.

It runs as a script and imports nothing of offbeat. Requests come on standard input and replies go to standard
error, each a line of JSON followed by raw float64 values.
"""

import ctypes
import json
import os
import struct
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, BinaryIO

READY = b"confined\n"
FILE_NAME = "<program>"

# Everything else fails with EPERM: sockets, new processes and threads, signals, and raising a limit.
_HARMLESS_CALLS = (
    *("read", "readv", "pread64", "write", "writev", "lseek", "close", "getdents64", "getcwd"),
    *("fstat", "newfstatat", "stat", "lstat", "statx", "brk", "mmap", "mprotect", "mremap", "munmap"),
    *("rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall", "futex"),
    *("clock_gettime", "clock_getres", "gettimeofday", "time", "clock_nanosleep", "nanosleep", "getrusage"),
    *("getrandom", "getpid", "gettid", "sched_yield", "sched_getaffinity", "exit", "exit_group"),
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_ALL_BITS = 0xFFFFFFFF
# (call, argument, mask, value): allowed where the masked argument has that value.
_GUARDED_CALLS = (
    ("openat", 2, _WRITING, 0),
    ("open", 1, _WRITING, 0),
    *(("fcntl", 1, _ALL_BITS, command) for command in (1, 2, 3)),  # F_GETFD, F_SETFD, F_GETFL
    *(("madvise", 2, _ALL_BITS, advice) for advice in (4, 14)),  # MADV_DONTNEED, MADV_HUGEPAGE
)
_SECCOMP_ALLOW, _SECCOMP_EPERM, _SECCOMP_MASKED_EQUAL = 0x7FFF0000, 0x00050001, 7
_LANDLOCK_CREATE, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT = 444, 445, 446
_EVERY_ACCESS, _READ_FILE, _READ_FOLDER = (1 << 13) - 1, 1 << 2, 1 << 3
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 1, 4, 38
_SIGKILL, _CAPABILITIES_V3 = 9, 0x20080522


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(f"{what} failed ({os.strerror(ctypes.get_errno())})")
    return result


def _give_up_privileges(libc: Any, seconds: int, memory: int) -> None:
    import resource

    for limit, most in (
        (resource.RLIMIT_AS, memory),
        (resource.RLIMIT_CPU, seconds),  # the parent keeps the time; this is for when it is suspended
        (resource.RLIMIT_NOFILE, 64),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    _checked(libc.capset(struct.pack("Ii", _CAPABILITIES_V3, 0), bytes(24)), "capset")
    for option, value in (_PR_SET_PDEATHSIG, _SIGKILL), (_PR_SET_DUMPABLE, 0), (_PR_SET_NO_NEW_PRIVS, 1):
        _checked(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))), "prctl")


def _restrict_files(libc: Any, readable: list[str]) -> None:
    def landlock(*arguments: int | bytes) -> int:
        words = (ctypes.c_long(one) if isinstance(one, int) else one for one in arguments)
        return _checked(libc.syscall(*words), "Landlock")

    rules = landlock(_LANDLOCK_CREATE, struct.pack("Q", _EVERY_ACCESS), 8, 0)
    for path in readable:
        place = os.open(path, os.O_PATH)
        access = _READ_FILE | (_READ_FOLDER if os.path.isdir(path) else 0)  # noqa: PTH112 (a slow import)
        landlock(_LANDLOCK_ADD_RULE, rules, 1, struct.pack("=Qi", access, place), 0)
        os.close(place)
    landlock(_LANDLOCK_RESTRICT, rules, 0)
    os.close(rules)


def _restrict_calls(seccomp: Any) -> None:
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_SECCOMP_EPERM))
    guards = [
        (call, struct.pack("IIQQ", at, _SECCOMP_MASKED_EQUAL, *test)) for call, at, *test in _GUARDED_CALLS
    ]
    for call, guard in [(call, None) for call in _HARMLESS_CALLS] + guards:
        # A call that this processor lacks has a negative number.
        if (number := seccomp.seccomp_syscall_resolve_name(call.encode())) >= 0:
            added = seccomp.seccomp_rule_add_array(rules, _SECCOMP_ALLOW, number, guard is not None, guard)
            _checked(added, "seccomp")
    _checked(seccomp.seccomp_load(rules), "seccomp")


def _check_the_locks(libc: Any, decoy: str) -> None:
    def fork() -> int:
        return libc.fork() or os._exit(0)

    attempts: dict[str, Callable[[], int]] = {
        "read a file": lambda: libc.open(os.fsencode(decoy), os.O_RDONLY),
        "open a socket": lambda: libc.socket(2, 1, 0),  # AF_INET, SOCK_STREAM
        "start a process": fork,
        "see a variable": lambda: len(os.environ) - 1,
    }
    for what, attempt in attempts.items():
        if attempt() >= 0:
            raise OSError(f"the self-check could still {what}")


def _failure(error: BaseException) -> dict[str, Any]:
    """The nearest well-known class of an error, and the innermost line of the program that it passed."""
    line = error.lineno if isinstance(error, SyntaxError) and error.filename == FILE_NAME else None
    trace = error.__traceback__
    while trace:
        line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == FILE_NAME else line
        trace = trace.tb_next
    known = (
        kind.__name__
        for kind in type(error).__mro__
        if kind.__module__ == "builtins" or kind.__name__ in ("LinAlgError", "AxisError")
    )
    return {"error": next(known), "line": line, "message": str(error)[:300]}


def _answer(np: Any, request: dict[str, Any], requests: BinaryIO) -> tuple[dict[str, Any], bytes]:
    arrays = [np.empty(shape) for shape in request["shapes"]]
    for array in arrays:
        requests.readinto(array)  # type: ignore[attr-defined]
    # A module of its own, so that dataclasses work and `if __name__ == "__main__"` blocks do not run.
    sys.modules["program"] = program = type(sys)("program")
    exec(_compiled(request["program"]), vars(program))
    if not callable(getattr(program, "score", None)):
        return {"error": "NoFunction"}, b""
    rows = len(arrays[1])
    scores = np.asarray(program.score(*arrays))
    if scores.shape not in ((rows,), (rows, 1)) or scores.dtype.kind not in "fiub":
        return {"error": "WrongShape", "message": f"{scores.dtype} {scores.shape} for {rows} rows"}, b""
    return {}, scores.astype(np.float64).tobytes()


@cache
def _compiled(source: str) -> Any:
    return compile(source, FILE_NAME, "exec")


def main() -> None:
    settings = json.loads(sys.argv.pop())
    os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    sys.path.append(settings["packages"])
    import numpy as np

    sys.path.pop()
    os.environ.clear()
    libc, seccomp = ctypes.CDLL(None, use_errno=True), ctypes.CDLL("libseccomp.so.2", use_errno=True)
    _give_up_privileges(libc, settings["seconds"], settings["memory"])
    if settings["landlock"]:
        _restrict_files(libc, settings["landlock"])
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(2), "wb")
    for stream in 0, 2:
        os.dup2(1, stream)  # what the program prints goes nowhere
    try:
        _restrict_calls(seccomp)
        _check_the_locks(libc, settings["decoy"])
    except OSError as error:
        os.write(replies.fileno(), str(error).encode())
        return
    os.write(replies.fileno(), READY)

    while line := requests.readline():
        try:
            reply, scores = _answer(np, json.loads(line), requests)
        except BaseException as error:
            reply, scores = _failure(error), b""
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.write(scores)
        replies.flush()
        if reply:  # the request may be half read
            return


if __name__ == "__main__":
    main()
