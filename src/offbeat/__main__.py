"""The `offbeat` process, also `python -m offbeat`: what holds from its first import to its exit."""

import atexit
import gc
import os
import signal
import sys
import threading

_SECONDS_TO_TIDY_UP = 3


def run() -> None:
    # Searching the libraries' objects for garbage, as they load and again at exit, is a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    hears_ctrl_c = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # a background job does not
    try:
        from offbeat.cli import main, say_when_compiling

        if hears_ctrl_c:
            signal.signal(signal.SIGINT, _interrupt)
        say_when_compiling()
        main(prog_name="offbeat")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        if hears_ctrl_c:  # nothing is left to tidy up
            signal.signal(signal.SIGINT, signal.SIG_DFL)


def _interrupt(*_: object) -> None:
    """An import or the compiler may swallow the exception, or turn it into another; a timer backs it up."""
    from offbeat.cli.streams import INTERRUPTED, interrupted

    interrupted.set()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.unraisablehook = lambda _: None
    timer = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [INTERRUPTED])
    timer.daemon = True
    timer.start()
    raise KeyboardInterrupt


if __name__ == "__main__":
    run()
