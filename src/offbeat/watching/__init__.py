"""`offbeat watch`: feed a monitor from a pipe, a file or Prometheus, and keep its state."""

from offbeat.watching.loop import Watch

__all__ = ["Watch"]
