"""The `offbeat` process, also `python -m offbeat`: what holds from its first import to its exit."""

import atexit
import gc
import signal
import sys
from types import FrameType

_FRAGILE = ("importlib", "numba", "llvmlite")
"""Inside these, a KeyboardInterrupt may be swallowed, or come out as another error."""


def run() -> None:
    # Searching the libraries' objects for garbage, as they load and again at exit, is a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    hears_ctrl_c = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # a background job does not
    try:
        if hears_ctrl_c:
            signal.signal(signal.SIGINT, _interrupt)
        from offbeat.cli import main, say_when_compiling

        say_when_compiling()
        main(prog_name="offbeat")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        if hears_ctrl_c:  # nothing is left to tidy up
            signal.signal(signal.SIGINT, signal.SIG_DFL)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt once the import or compilation in hand is over; or at once, if asked twice."""
    outermost = None
    while frame:
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _FRAGILE:
            outermost = frame
        frame = frame.f_back
    if outermost is None or sys.getprofile():
        sys.setprofile(None)
        raise KeyboardInterrupt

    def on_event(frame: FrameType, event: str, _: object) -> None:
        if frame is outermost and event == "return":
            raise KeyboardInterrupt

    sys.setprofile(on_event)


if __name__ == "__main__":
    run()
