"""A query over days of a made-up clock: series come and go, and the server fails."""

import numpy as np
import pytest

from offbeat.io.prometheus import Samples, Server, Trace, UnavailableError
from offbeat.io.prometheus.response import RefusedError
from offbeat.service import exporter, polling
from offbeat.service.service import Service
from offbeat.service.settings import Job, Settings

STEP, DAY = 300, 288
NOW = 1_736_899_200 // STEP + 100  # on a Wednesday
NEVER = 2 * NOW


class Cluster:
    """Times are counted in steps from NOW. A pod is its first step, its stop and its level."""

    def __init__(self, monkeypatch, state):
        self.pods = {name: [-NEVER, NEVER, 400] for name in ("web-a1", "web-b2", "db-0")}
        self.now, self.faults, self.error, self.asked, self.state = 0, [], None, [], str(state)
        self.notes = []
        monkeypatch.setattr(Server, "query_range", self.query_range)
        monkeypatch.setattr(polling, "_now", lambda: (NOW + self.now) * STEP * 1000 + 60_000)
        monkeypatch.setattr("offbeat.service.watch.time.time", lambda: (NOW + self.now) * STEP)

    def query_range(self, query, start, end, step):
        self.asked.append(end // step - NOW)
        if self.error:
            raise self.error
        traces = []
        for name, (first, stop, level) in self.pods.items():
            steps = np.arange(max(start // step - NOW, first), min(end // step - NOW + 1, stop))
            noise = np.random.default_rng(list(name.encode())).normal(1, 0.02, 40 * DAY)[steps]
            values = level * (1 + 0.4 * np.sin(2 * np.pi * steps / DAY)) * noise
            for pod, begin, factor in self.faults:
                values[(pod == name) & (begin <= steps) & (steps < begin + 5)] *= factor
            traces += [Trace({"pod": name}, (NOW + steps) * step, values)] * bool(len(steps))
        return Samples.joined(traces, [])

    def start(self, **options):
        job = Job(prometheus="127.0.0.1:9", query="rps", step="5m", **options)
        [self.watch] = Service(Settings([job], self.state), None, {}, True, None, None).watches
        self.watch.is_scraped, self.events = True, []
        self._turns = self.watch.turns(self.events.extend, self.notes.append)
        return self.until(self.now)

    def until(self, now, stride=4):
        """Gives the events so far."""
        for moment in [*range(self.now + stride, now, stride), now]:
            self.now, asked = moment, len(self.asked)
            while not (len(self.asked) > asked and self.error and self.watch.poller.problem):
                next(self._turns)
                if self.watch.monitor.position.get("next", 0) > (NOW + self.now) * STEP * 1000:
                    break
        return [(event.series and event.series[6:-2], event.kind, event.status) for event in self.events]

    def stop(self):
        self.watch.stopping = True
        list(self._turns)

    def metric(self, wanted):
        samples = exporter._Metrics([self.watch], None)._samples()
        return {labels.get("series", "")[6:-2]: value for name, labels, value in samples if name == wanted}


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    monkeypatch.setattr("offbeat.service.watch.LOOK_SECONDS", (0, 0))
    return Cluster(monkeypatch, tmp_path / "state")


def test_only_settled_steps_are_asked_for(cluster):
    assert cluster.start() == [] and max(cluster.asked) == 0 and not cluster.watch.monitor.learning
    cluster.stop()
    cluster.now = 5
    cluster.asked.clear()
    with pytest.raises(Exception, match="steps of --step, the model and the state differ"):
        Service(Settings([Job(query="rps", step="1m")], cluster.state), None, {}, True, None, None)
    job = Job(prometheus="127.0.0.1:9", query="rps", lag="11m")
    Service(Settings([job], cluster.state), None, {}, False, lambda *_: None, str).run()
    assert cluster.asked == [3]


@pytest.mark.parametrize("born", [5, 20, 26])
def test_a_renamed_pod_is_no_outage_and_its_own_is_found(cluster, born):
    cluster.pods["web-b2"][1], cluster.pods["web-c3"] = 20, [born, NEVER, 480]
    cluster.faults = [("web-c3", born + 20, 0.4)]
    cluster.start()
    before = cluster.until(28)
    cluster.stop()
    cluster.start()
    assert before + cluster.until(DAY) == [("web-c3", "dip", "open"), ("web-c3", "dip", "closed")]
    assert cluster.metric("learning") == {"web-c3": 1} and "web-b2" not in cluster.metric("rows_total")
    assert cluster.metric("expected")["web-c3"] == pytest.approx(480, rel=0.03)  # it knows the day already
    assert len(cluster.watch.monitor.monitors) == 3
    assert len(cluster.until(4 * DAY, 48)) <= 2 and not cluster.metric("learning")


def test_a_successor_that_does_nothing_is_an_outage(cluster):
    cluster.pods["web-b2"][1], cluster.pods["web-c3"] = 20, [20, NEVER, 0]
    cluster.start()
    assert cluster.until(40) == [("web-c3", "dip", "open")]


def test_a_pod_that_was_renamed_in_the_history_inherits_it(cluster):
    cluster.pods = {"web-a1": [-NEVER, -DAY, 400], "web-b2": [-DAY, NEVER, 440]}
    assert cluster.start() == [] and list(cluster.watch.monitor.monitors) == ['{pod="web-b2"}']
    assert cluster.watch.monitor.monitors['{pod="web-b2"}'].online.rows > 13 * DAY


def test_an_unrelated_newcomer_neither_borrows_nor_excuses_a_gap(cluster):
    cluster.pods["db-0"][1], cluster.pods["web-c3"] = 20, [20, NEVER, 9000]
    cluster.start(retire="3h")
    assert cluster.until(50) == [("db-0", "gap", "open")] and "db-0" not in cluster.metric("expected")
    assert cluster.until(60)[1:] == [("db-0", "gap", "closed")] and "retired" in cluster.events[1].reason
    monitors = cluster.watch.monitor.monitors
    assert '{pod="db-0"}' not in monitors and not monitors['{pod="web-c3"}'].online.youth.borrowed


def test_an_outage_of_everything_retires_nothing(cluster):
    cluster.start()
    pods, cluster.pods = cluster.pods, {}
    assert [status for *_, status in cluster.until(DAY, 24)] == ["open"] * 3
    cluster.pods = {name: [DAY + 1 + 4 * k, NEVER, 400] for k, name in enumerate(pods)}
    assert len(cluster.until(DAY + 20)) == 6 and not cluster.watch.monitor.learning


def test_the_cap_is_told_and_a_freed_place_is_taken(cluster):
    cluster.pods["db-0"][1], cluster.pods["zoo-1"] = 8, [-DAY, NEVER, 5]
    assert cluster.start(max_series=3, retire="30m") == [(None, "gap", "open")]
    assert cluster.metric("unchecked") == {"zoo-1": 1} and cluster.metric("series_over_cap") == {"": 1}
    assert "Over the cap of 3 series" in cluster.events[0].reason and "Over the cap" in str(cluster.notes)
    assert cluster.until(30)[1:] == [(None, "gap", "closed")] and cluster.metric("learning") == {"zoo-1": 1}


@pytest.mark.parametrize("error", [UnavailableError("No answer."), RefusedError("Too many samples.")])
def test_a_failing_query_is_not_healthy_and_loses_no_row(cluster, error):
    cluster.faults = [("db-0", 6, 3)]
    cluster.start()
    cluster.error = error
    assert cluster.until(4) == [] and cluster.metric("query_up") == {"": 0} and str(error) in cluster.notes
    assert cluster.metric("unchecked")["db-0"] == 1 and not cluster.metric("expected")
    assert cluster.until(30) == [(None, "gap", "open")]
    cluster.error = None
    assert {*cluster.until(34)[1:]} == {
        ("db-0", "spike", "open"),
        ("db-0", "spike", "closed"),
        (None, "gap", "closed"),
    }
    assert cluster.metric("query_up") == {"": 1} and not cluster.metric("unchecked")
