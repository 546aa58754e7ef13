"""`offbeat watch`: live rows in, incidents out as JSON lines."""

import json
import signal
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from offbeat.cli import options as shared
from offbeat.cli.outputs import require_own_baseline
from offbeat.cli.streams import CANNOT_CHECK, INTERRUPTED, are_too_many, say_errors, say_note
from offbeat.core.errors import InputError
from offbeat.core.files import expanded, require_safe_outputs

if TYPE_CHECKING:
    from offbeat.engine.incidents.incident import Event


@click.command("watch", short_help="Judge live rows against a model.")
@click.argument("name", metavar="[FILE|-]", required=False)
@click.option("--model", metavar="FILE", required=True, help="What `offbeat fit` learned.")
@click.option("--state", metavar="FILE", help="Keep the monitor's memory here, and carry on from it.")
@click.option(
    "--listen", metavar="[HOST:]PORT", help="Serve metrics for Prometheus; on 127.0.0.1 by default."
)
@click.option("--baseline", metavar="FILE", help="Add each row's expected value and band to this CSV file.")
@click.option("--once", is_flag=True, help="Stop at the end of the file or at the present, and do not wait.")
@click.option(
    "--lag", metavar="D", default="1s", show_default=True, help="How late rows may arrive in a healthy feed."
)
@shared.prometheus_options
@click.option("--since", metavar="D", help="With --prometheus and no state yet, start this long ago.")
@shared.verdict_options
@shared.some_reading_options("time", "id", "sheet", "separator", "decimal", "encoding")
@click.option("--detector", metavar="NAME", help="The plug-in that the model was fitted with, if any.")
def command(
    name: str | None,
    model: str,
    state: str | None,
    listen: str | None,
    baseline: str | None,
    once: bool,
    lag: str,
    prometheus: str | None,
    query: str | None,
    since: str | None,
    detector: str | None,
    **options: Any,
) -> None:
    """Judge live rows, and print a line of JSON when an incident opens and when it closes.

    Rows are CSV or JSON lines from standard input or a growing file, or come from polling Prometheus.
    Bad rows are noted on standard error. The exit status is 2 if a series, or over 1% of the rows,
    could not be checked, or if the feed has stopped.
    """
    if bool(prometheus) != bool(query) or (name if prometheus else since):
        raise click.UsageError("Give a file, or else --prometheus with --query and perhaps --since.")
    from offbeat.core.phrases import listed
    from offbeat.engine.model.model import load
    from offbeat.io.prometheus import milliseconds
    from offbeat.service import tailing
    from offbeat.service.watch import Watch

    require_safe_outputs(
        {"--state": state, "--baseline": baseline}, [model, name or "-", options["planned"] or "-"]
    )
    if baseline:
        require_own_baseline(baseline)
    reading = shared.take_reading(options)
    monitor = load(model, detector).monitor(state=state, **options, **reading)
    has_ids = bool(prometheus) or reading.get("id", "none") != "none"
    patience = milliseconds(lag, "--lag") / 1000
    watch = Watch(monitor, state, patience, has_ids, follows=not once)
    rows_before, judged_before = monitor.rows, monitor.judged
    if prometheus and query:
        from offbeat.service.polling import from_prometheus

        source = from_prometheus(monitor, prometheus, query, since, follows=not once)
    elif name in (None, "-"):
        source = tailing.from_stdin(monitor, reading)
    else:
        source = tailing.from_file(monitor, reading, str(name), follows=not once, resumes=bool(state))

    signals: list[int] = []

    def stop(number: int, _: object) -> None:
        """Between two batches, so that the state is whole; or at once, if asked twice."""
        if watch.stopping:
            raise KeyboardInterrupt
        watch.stopping = True
        signals.append(number)

    with ExitStack() as stack:
        for number in signal.SIGINT, signal.SIGTERM:
            stack.callback(signal.signal, number, signal.signal(number, stop))
        if baseline:
            from offbeat.report.baselines import BaselineWriter

            monitor.on_rows = BaselineWriter(
                stack.enter_context(expanded(baseline).open("a", encoding="utf-8"))
            ).write
        if listen:
            from offbeat.service.exporter import serving

            say_note(f"Serving metrics at {stack.enter_context(serving(watch, listen))}")
        watch.run(source, _print, say_note)

    if ids := [event.id for event in monitor.open]:
        say_note(f"Still open: {listed(ids)}.")
    if not watch.incidents and not ids:
        for miss in monitor.near_misses:
            owner = "" if miss.series is None else f"{miss.series}: "
            say_note(f"Near miss at {miss.start}, severity {miss.severity:.2f}: {owner}{miss.reason}.")
    if signal.SIGINT in signals:
        sys.exit(INTERRUPTED)
    if monitor.unchecked:
        say_errors([f"Could not check {id}: {why}" for id, why in monitor.unchecked.items()])
        sys.exit(CANNOT_CHECK)
    if not signals and not monitor.judged:
        raise InputError("There were no rows to check.")
    if (
        not signals
        and monitor.judged == judged_before
        and not all(one.is_on_time for one in monitor.monitors.values())
    ):
        raise InputError("There were no new rows to check; see whether the feed has stopped.")
    if are_too_many(monitor.log.lost, monitor.judged - judged_before + monitor.log.lost):
        raise InputError(
            f"Could not check {monitor.log.lost:,} rows, which were late or unreadable; see the notes."
        )
    if monitor.rows == rows_before and not signals and not monitor.notes:
        say_note("There were no new rows.")


def _print(events: list["Event"]) -> None:
    if events:
        sys.stdout.write("".join(f"{json.dumps(event.to_dict())}\n" for event in events))
        sys.stdout.flush()
