"""Choosing the device. The GPU is made up: PyTorch is told that it has one, and the probe fails or passes."""

import numpy as np
import pandas as pd
import pytest
import torch

import offbeat
from offbeat.core import gpu, workers
from offbeat.detectors.networks import CARE, MSCAD
from offbeat.research import bench
from offbeat.research.bench import runner

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
TINY = {"window": 32, "patch_sizes": [4, 16], "steps": 2, "stride": 16}
X = np.sin(np.arange(200) / 5)


@pytest.fixture
def card(monkeypatch):
    """Call it with whether the card works. It gives the list of probes made."""
    ones, probes = torch.ones, []

    def install(works):
        def on_the_card(*shape, device=None, **more):
            if device == "cuda":
                probes.append(shape)
                if not works:
                    raise RuntimeError(f"{NO_KERNEL}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")
            return ones(*shape, **more)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch, "ones", on_the_card)
        return probes

    gpu._probe.cache_clear()
    yield install
    gpu._probe.cache_clear()


def test_a_card_with_no_kernels_gives_the_cpus_scores_and_one_note(card):
    probes = card(works=False)
    on_cpu = MSCAD(**TINY, device="cpu").explain_scan(X)
    assert (on_cpu.notes, probes) == ((), [])
    evidence = MSCAD(**TINY).explain_scan(X)
    np.testing.assert_array_equal(evidence.scores, on_cpu.scores)
    [note] = evidence.notes
    assert f"({NO_KERNEL})" in note and len(probes) == 1

    care = CARE(MSCAD(**TINY), min_steps=0, gate_min_steps=0, epochs=1, gate_epochs=1)
    for notes in offbeat.detect(X, detector=care).notes, offbeat.fit(X, detector=MSCAD(**TINY)).notes:
        assert notes.count(note) == 1
    with pytest.raises(offbeat.InputError, match=r"no kernel image.*leave `device` out"):
        MSCAD(**TINY, device="cuda").fit(X)


@pytest.mark.parametrize(
    ("works", "spec", "jobs", "processes", "note"),
    [
        (True, ("mscad", {}), None, 1, "one file at a time"),
        (True, ("mscad", {}), 3, 3, None),
        (True, ("care", {"device": "cpu"}), None, 8, None),
        (True, ("zscore", {}), None, 8, None),
        (False, ("mscad", {}), None, 8, "Used the CPU"),
    ],
)
def test_bench_gives_a_working_gpu_to_one_process(
    works, spec, jobs, processes, note, card, tmp_path, monkeypatch
):
    def as_finished(work, pending, count, died):
        started.append(count)
        yield from ((job, died(job)) for job in pending)

    card(works)
    started = []
    monkeypatch.setattr(runner, "cores", lambda: 8)
    monkeypatch.setattr(runner, "as_finished", as_finished)
    pd.DataFrame({"a": X, "Label": 0}).to_csv(tmp_path / "1_A_tr_100.csv", index=False)
    files, _ = bench.find_files(tmp_path)
    notes = bench.run(files, [bench.DetectorSpec(*spec)], bench.Protocol(), jobs=jobs).notes
    assert started == [processes] and [note in one for one in notes] == [True] * bool(note)


@pytest.mark.parametrize(("works", "processes"), [(True, 1), (False, 8)])
def test_a_fleet_keeps_to_one_process_only_for_a_gpu_that_works(works, processes, card, monkeypatch):
    card(works)
    monkeypatch.setattr(workers, "cores", lambda: 8)
    assert workers.worth_starting(1e9, is_quick=False) == processes
