"""`offbeat watch` left running, on a made-up cluster and a made-up clock.

    python benchmarks/service.py replay [--series 200] [--days 90] [--step 300] [--seed 0]
    python benchmarks/service.py cost [--series 1000] [--minutes 300]

The service runs as the command runs it. `replay` stands in for the client of the server, and `cost` only for
the network, so that it includes reading the answers. Times are CPU times.
"""

import argparse
import json
import resource
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import httpx
import numpy as np
from prometheus_client import CollectorRegistry, generate_latest

from offbeat.io.prometheus import Samples, Server, Trace
from offbeat.service import exporter, polling, tailing
from offbeat.service.service import Service
from offbeat.service.settings import Job, Settings

DAY, HISTORY = 86_400, 14
START = int(datetime.fromisoformat("2025-01-22T00:00Z").timestamp())
PODS = 10
"""Of each service."""


@dataclass
class Pod:
    service: int
    name: str
    share: float
    born: int
    gone: int = 2**40
    faults: list = field(default_factory=list)


class Cluster:
    """Each service has its level, daily cycle, weekend, noise and growth, and its pods share its load."""

    def __init__(self, series, step, seed=0):
        self.rng, self.step, self.changes = (rng := np.random.default_rng(seed)), step, []
        count = -(-series // PODS)
        self.level, self.noise = 10 ** rng.uniform(0, 4, count), rng.uniform(0.01, 0.06, count)
        self.amplitude, self.peak = rng.uniform(0.1, 0.6, count), rng.uniform(0, 1, count)
        self.weekend, self.growth = rng.choice([0, 0.2, 0.4], count), rng.uniform(0, 0.5, count)
        self.pods = [self.pod(k // PODS, 0) for k in range(series)]

    def pod(self, service, born):
        name = "".join(self.rng.choice(list("bcdfghjklmnpqrstvwxz2456789"), 5))
        word = "".join(chr(97 + int(digit)) for digit in f"{service:03}")
        return Pod(service, f"app{word}-7d9f5c-{name}", self.rng.uniform(0.8, 1.25), born)

    def live(self, days):
        """5% are replaced each day. Each pod has a plain fault every ten days, and two changes last."""
        rng, step, alive = self.rng, self.step, list(self.pods)
        for moment in np.sort(rng.uniform(0, days * DAY, round(0.05 * len(alive) * days))):
            old = alive[place := rng.integers(len(alive))]
            old.gone = START + int(moment) // step * step
            alive[place] = self.pod(old.service, old.gone + int(rng.integers(-3, 4)) * step)
            self.pods.append(alive[place])
        for pod in self.pods:
            first, last = max(pod.born, START), min(pod.gone, START + days * DAY)
            while (first := first + int(rng.exponential(10 * DAY)) // step * step) + 48 * step < last:
                end = first + int(rng.choice([3, 12, 48])) * step
                pod.faults.append((first, end, rng.choice([0, 0.4, 2.5])))
                first = end + 128 * step
        for share, factor in (1 / 3, 1.5), (2 / 3, 0.6):
            services = rng.choice(len(self.level), max(len(self.level) // 2, 1), replace=False)
            self.changes.append((START + int(share * days) * DAY + 36_000, set(services.tolist()), factor))

    def traces(self, start, end):
        for pod in self.pods:
            if pod.born <= end and start < pod.gone:
                seconds = np.arange(max(start, pod.born), min(end + 1, pod.gone), self.step)
                labels = {"job": pod.name.split("-")[0], "pod": pod.name}
                yield Trace(labels, seconds * 1000, self.values(pod, seconds))

    def values(self, pod, seconds):
        k, days = pod.service, seconds / DAY
        off = np.clip(np.minimum((days - 2) % 7, 2 - (days - 2) % 7) * 4, 0, 1)
        values = (
            self.level[k] * pod.share * (1 + self.amplitude[k] * np.sin(2 * np.pi * (days - self.peak[k])))
        )
        values *= (1 - self.weekend[k] * off) * (1 + self.growth[k]) ** ((seconds - START) / (90 * DAY))
        values *= 1 + self.noise[k] * self.rng.standard_normal(len(seconds))
        for first, last, factor in pod.faults:
            if first <= seconds[-1] and seconds[0] < last:
                values[(first <= seconds) & (seconds < last)] *= factor
        for moment, services, factor in self.changes:
            values[seconds >= moment] *= factor if k in services else 1
        return values


def run(cluster, state, polls, after):
    """`polls` are the times at which the clock stands in turn, and `after` is called at each."""
    job = Job(prometheus="127.0.0.1:9", query="rps", step=str(cluster.step), lag="0", max_series=20_000)
    events, clock = [], [next(polls := iter(polls))]
    service = Service(Settings([job], state), None, {}, True, lambda _, new: events.extend(new), str)
    [watch], tailing.TICK, polling._now = service.watches, 0, lambda: clock[0] * 1000
    for _ in watch.turns(events.extend, str):
        if watch.poller.is_between_pages and watch.monitor.position["next"] > clock[0] * 1000:
            after(watch, clock[0])
            if (moment := next(polls, None)) is None:
                return events
            clock[0] = moment
    return events


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def replay(series=200, days=90, step=300, seed=0):
    cluster = Cluster(series, step, seed)
    cluster.live(days)
    Server.query_range = lambda _, __, start, end, ___: Samples.joined(
        cluster.traces(start // 1000, end // 1000), []
    )

    def after(watch, now):
        if (now - START) % (10 * DAY) == 0:
            print(f"day {(now - START) // DAY:3} {resident():5.0f} MB, {len(watch.monitor.monitors)} series")

    events = run(cluster, None, range(START, START + days * DAY + 1, 24 * step), after)
    incidents, tally = {}, Counter()
    for event in {event.id: event for event in events}.values():
        incidents.setdefault(event.series.split('"')[-2], []).append(event)
    for pod in cluster.pods:
        own = incidents.get(pod.name, [])
        spans = [[datetime.fromisoformat(at).timestamp() for at in (one.start, one.end)] for one in own]
        changes = [(at, at + DAY) for at, services, _ in cluster.changes if pod.service in services]
        for first, last, _ in pod.faults:
            age = "under 3 days old" if first - pod.born < 3 * DAY else "older"
            tally[age, any(start < last and first <= end for start, end in spans)] += 1
        for (start, end), event in zip(spans, own, strict=True):
            if not any(start < last and first <= end for first, last, *_ in pod.faults + changes):
                tally[event.kind] += 1
                print("  false:", event.start, pod.name, event.reason)
    found, missed = (sum(tally[age, k] for age in ("under 3 days old", "older")) for k in (True, False))
    false = sum(count for kind, count in tally.items() if isinstance(kind, str))
    print(dict(tally))
    print(f"found {found} of {found + missed} plain faults: {found / (found + missed):.1%}")
    print(f"{false} false incidents: {false / series / (days / 90):.2f} a series-quarter")


def as_json(trace):
    values = zip((trace.times // 1000).tolist(), map(str, trace.values.tolist()), strict=True)
    return json.dumps({"metric": trace.labels, "values": list(values)})


def cost(series=1000, minutes=300):
    """After 14 days of history. Saving and a scrape are timed by themselves, and added at their rates."""
    cluster, serving, marks = Cluster(series, 60), [0.0], []

    def send(_, fields):
        began = time.thread_time()
        traces = cluster.traces(int(float(fields["start"])), int(float(fields["end"])))
        result = ",".join(map(as_json, traces))
        body = '{"status": "success", "data": {"resultType": "matrix", "result": [' + result + "]}}"
        serving[0] += time.thread_time() - began
        return httpx.Response(200, content=body.encode())

    def spent():
        return time.process_time() - serving[0]

    def after(watch, now):
        watch.is_scraped = True
        marks.append((spent(), resident()))
        if now < START + 60 * minutes:
            return
        registry = CollectorRegistry()
        registry.register(exporter._Metrics([watch], None))
        with tempfile.TemporaryDirectory() as folder:
            for name, work in {
                "a scrape": lambda: generate_latest(registry),
                "a save": lambda: watch.monitor.save(Path(folder, "state")),
            }.items():
                began = spent()
                work()
                print(f"{name}: {(spent() - began) / series * 1e3:.3f} ms a series")
            print(f"state: {Path(folder, 'state').stat().st_size / series / 1e3:.0f} kB a series")

    Server._send = send
    base, began = resident(), spent()
    run(cluster, None, range(START, START + 60 * minutes + 1, 60), after)
    print(f"start: {(marks[0][0] - began) / series * 1e3:.0f} ms a series")
    print(f"a step: {(marks[-1][0] - marks[0][0]) / minutes / series * 1e3:.3f} ms a series")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"memory: {base:.0f} MB before, {marks[-1][1]:.0f} MB after, {peak:.0f} MB at most")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["replay", "cost"])
    for name in "series", "days", "step", "seed", "minutes":
        parser.add_argument(f"--{name}", type=int, default=argparse.SUPPRESS)
    arguments = vars(parser.parse_args())
    {"replay": replay, "cost": cost}[arguments.pop("part")](**arguments)


if __name__ == "__main__":
    main()
