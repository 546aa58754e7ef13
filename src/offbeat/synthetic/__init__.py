"""Made-up series whose faults are known."""

from offbeat.synthetic.service import Example, Fault, example

__all__ = ["Example", "Fault", "example"]
