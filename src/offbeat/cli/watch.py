"""`offbeat watch`: live rows in, incidents out as JSON lines."""

import json
import signal
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from offbeat.cli import options as shared
from offbeat.cli.outputs import require_own_baseline
from offbeat.cli.streams import CANNOT_CHECK, INTERRUPTED, are_too_many, say_errors, say_note
from offbeat.core.files import expanded, require_safe_outputs
from offbeat.core.phrases import listed

if TYPE_CHECKING:
    from offbeat.engine.incidents.incident import Event
    from offbeat.service.watch import Watch


@click.command("watch", short_help="Judge live rows, and send alerts.")
@click.argument("file", metavar="[FILE|-]", required=False)
@click.option("--config", metavar="FILE", help="A TOML file of queries, each with its own options.")
@click.option("--model", metavar="FILE", help="What `offbeat fit` learned. Without it, watch teaches itself.")
@click.option("--state", metavar="FILE", help="Keep the monitor's memory here, and carry on from it.")
@click.option("--alertmanager", metavar="URL", multiple=True, help="Post and resolve alerts there.")
@click.option(
    "--notify",
    metavar="URL",
    multiple=True,
    help="Send alerts to this Apprise address. ${NAME} stands for an environment variable.",
)
@click.option(
    "--listen", metavar="[HOST:]PORT", help="Serve metrics for Prometheus; on 127.0.0.1 by default."
)
@click.option("--baseline", metavar="FILE", help="Add each row's expected value and band to this CSV file.")
@click.option("--once", is_flag=True, help="Stop at the end of the file or at the present, and do not wait.")
@click.option("--lag", metavar="D", help="How late rows may arrive.  [default: 1m for Prometheus, else 1s]")
@click.option(
    "--retire", metavar="D", help="Forget a series that is gone so long.  [default: 1h or 60 steps]"
)
@click.option(
    "--max-series", metavar="N", type=click.IntRange(min=1), help="Watch at most so many.  [default: 10000]"
)
@shared.prometheus_options
@click.option("--step", metavar="D", help="The distance between its samples.  [default: the model's, or 1m]")
@click.option("--history", metavar="D", help="How much of its past to learn from.  [default: 14d]")
@click.option("--since", metavar="D", help="With --prometheus and no state yet, judge from this long ago.")
@click.option("--timezone", metavar="TZ", help="Whose days new series follow, if their times have a zone.")
@shared.verdict_options
@shared.some_reading_options("time", "id", "sheet", "separator", "decimal", "encoding")
@click.option("--detector", metavar="NAME", help="The plug-in that the model was fitted with, if any.")
def command(file: str | None, config: str | None, baseline: str | None, once: bool, **options: Any) -> None:
    """Judge live rows, and print a line of JSON when an incident opens and when it closes.

    Rows are CSV or JSON lines from standard input or a growing file, or come from polling Prometheus.
    Bad rows are noted on standard error. The exit status is 2 if a series, or over 1% of the rows,
    could not be checked, if a series is still learning, or if the feed has stopped.
    """
    source = click.get_current_context().get_parameter_source
    given = {name: value for name, value in options.items() if source(name) is not ParameterSource.DEFAULT}
    polled = given.keys() & {"prometheus", "query", "http_header", "step", "history", "since"}
    if config and (file or "query" in given or baseline):
        raise click.UsageError("--config holds the queries, and goes with no file, --query or --baseline.")
    if polled and not config and (file or not (given.get("prometheus") and given.get("query"))):
        raise click.UsageError("Give a file, or else --prometheus with --query and perhaps --since.")
    from offbeat.service.service import Service, named
    from offbeat.service.settings import from_options

    zone = {"timezone": given.pop("timezone")} if "timezone" in given else {}
    reading = shared.take_reading(given)
    settings = from_options(given | zone, config)
    states = {named(job, "--state"): settings.state_of(job) for job in settings.jobs}
    inputs = [path for job in settings.jobs for path in (job.model, job.planned, config) if path]
    require_safe_outputs(states | {"--baseline": baseline}, [*inputs, file or "-"])
    if baseline:
        require_own_baseline(baseline)
    service = Service(settings, file, reading, not once, _print, say_note)
    before = [(watch.monitor.rows, watch.monitor.judged) for watch in service.watches]
    signals: list[int] = []

    def stop(number: int, _: object) -> None:
        """Between two batches, so that the state is whole; or at once, if asked twice."""
        if signals:
            raise KeyboardInterrupt
        service.stop()
        signals.append(number)

    with ExitStack() as stack:
        for number in signal.SIGINT, signal.SIGTERM:
            stack.callback(signal.signal, number, signal.signal(number, stop))
        if baseline:
            from offbeat.report.baselines import BaselineWriter

            writer = BaselineWriter(stack.enter_context(expanded(baseline).open("a", encoding="utf-8")))
            service.watches[0].monitor.on_rows = writer.write
        if settings.listen:
            from offbeat.service.exporter import serving

            url = stack.enter_context(serving(service.watches, service.outbox, settings.listen))
            say_note(f"Serving metrics at {url}")
        service.run()

    errors = service.failures
    for watch, (rows, judged) in zip(service.watches, before, strict=True):
        if watch not in service.failed:
            for note in _last_notes(watch, bool(signals), bool(signals) or watch.monitor.rows != rows):
                say_note(named(watch.job, note))
            errors += [named(watch.job, error) for error in _unchecked(watch, judged, bool(signals))]
    if signal.SIGINT in signals:
        sys.exit(INTERRUPTED)
    if errors:
        say_errors(errors)
        sys.exit(CANNOT_CHECK)


def _last_notes(watch: "Watch", was_stopped: bool, had_rows: bool) -> list[str]:
    from offbeat.engine.passes.excuses import constant_notes

    monitor, ids = watch.monitor, [event.id for event in watch.open]
    notes = [f"Still open: {listed(ids)}."] if ids else []
    notes += [] if was_stopped else constant_notes(monitor.constant())
    for miss in [] if watch.incidents or ids else monitor.near_misses:
        owner = "" if miss.series is None else f"{miss.series}: "
        notes.append(f"Near miss at {miss.start}, severity {miss.severity:.2f}: {owner}{miss.reason}.")
    return notes + ["There were no new rows."] * bool(monitor.judged and not had_rows and not monitor.notes)


def _unchecked(watch: "Watch", judged_before: int, was_stopped: bool) -> list[str]:
    """Why the exit status must not read as healthy."""
    from offbeat.service.watch import still_learning

    monitor, judged = watch.monitor, watch.monitor.judged - judged_before
    errors = [
        f"Could not check {k}: {why}" for k, why in monitor.unchecked.items() if k not in monitor.refused
    ]
    if refused := list(monitor.refused):
        errors.append(f"Could not check {listed(refused, 3)}: {monitor.unchecked[refused[0] or '']}")
    if watch.poller and watch.poller.problem:
        errors.append(watch.poller.problem)
    if not was_stopped and (learning := monitor.learning):
        errors.append(f"{still_learning(learning)}, so not all was checked; give more rows, or a model.")
    if errors:
        return errors
    if not was_stopped and not monitor.judged:
        return ["There were no rows to check."]
    if not was_stopped and not judged and not all(one.is_on_time for one in monitor.monitors.values()):
        return ["There were no new rows to check; see whether the feed has stopped."]
    if are_too_many(lost := monitor.log.lost, judged + lost):
        return [f"Could not check {lost:,} rows, which were late or unreadable; see the notes."]
    return []


def _print(query: str, events: list["Event"]) -> None:
    if events:
        name = {"query": query} if query else {}
        sys.stdout.write("".join(f"{json.dumps(name | event.to_dict())}\n" for event in events))
        sys.stdout.flush()
