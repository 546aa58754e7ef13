"""Time mscad and care beside a plain float32 implementation of the paper's configuration.

    python benchmarks/networks_speed.py DATA PART

small   `small` on the Tuning files, against the plain one's time as estimated from timed batches
paper   scoring on the CPU with the `paper` preset, and with care in front of it, after a short training
gpu     the whole `paper` fit and score on a GPU, on every Tuning file, with the accuracy

CPU parts use one thread and count CPU time.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from networks_data import arguments, trained, tuning_cases
from scipy.stats import spearmanr

from offbeat.detectors.networks import CARE, MSCAD

sys.path.append(str(Path(__file__).parents[1]))
from tests.detectors.networks import plain


def timed(call, *given, clock=time.process_time):
    began = clock()
    return call(*given), clock() - began


def standard(case):
    history = case.x[: case.prefix, 0]
    return (case.x[: len(case.x) // 2 * 2, 0] - history.mean()) / (history.std() if np.ptp(history) else 1)


def small(cases, _cache):
    network, windows = plain.Plain(), torch.randn(plain.BATCH, plain.WINDOW)
    optimizer = torch.optim.Adam(network.parameters())
    to_train = min(timed(network.step, optimizer, windows)[1] for _ in range(3)) / plain.BATCH
    to_score = min(timed(network.window_errors, windows)[1] for _ in range(3)) / plain.BATCH
    print(f"plain: trains on {1 / to_train:.0f} windows a second, and scores {1 / to_score:.0f}")
    learned = sum(len(network.windows(standard(case)[: case.prefix])) for case in cases)
    scored = sum(len(network.windows(standard(case))) for case in cases)
    fitting = scoring = 0
    for case in cases:
        detector, seconds = timed(MSCAD("small", device="cpu").fit, case.x[: case.prefix])
        fitting, scoring = fitting + seconds, scoring + timed(detector.score, case.x)[1]
    print(f"small: {fitting:.0f} s to fit and {scoring:.1f} s to score {len(cases)} files")
    for epochs in (plain.PATIENCE + 1, plain.EPOCHS):
        estimate = epochs * learned * (0.9 * to_train + 0.1 * to_score) + scored * to_score
        print(f"plain, {epochs} epochs: about {estimate:,.0f} s ({estimate / (fitting + scoring):,.0f}x)")


def paper(cases, cache):
    for case in [case for case in cases if 4000 <= len(case.x) <= 5000][:3]:
        x = case.x[: len(standard(case))]
        care = trained(
            CARE(MSCAD("paper", steps=300, batch=16, device="cpu"), cut="batch", device="cpu"), case, cache
        )
        detector = care.fitted_backend
        care.score(x[:200])
        theirs, plain_seconds = timed(plain.Plain().like(detector.network).errors, standard(case))
        ours, seconds = timed(detector.score, x)
        care_seconds = timed(care.score, x)[1]
        pair = (theirs.mean(1), ours)
        accuracy = ", ".join(f"{case.vus_pr(np.pad(s, (0, len(case.x) - len(x)), 'edge')):.3f}" for s in pair)
        print(
            f"{case.name[:12]}: plain {plain_seconds:.1f} s, "
            f"paper {seconds:.2f} s ({plain_seconds / seconds:.2f}x), "
            f"care {care_seconds:.2f} s ({seconds / care_seconds:.2f}x); Spearman {spearmanr(*pair)[0]:.5f}; "
            f"VUS-PR {accuracy}",
            flush=True,
        )


def gpu(cases, _cache):
    def by_plain(case):
        return plain.Plain().cuda().fit(standard(case)[: case.prefix]).errors(standard(case))

    def by_offbeat(case):
        return MSCAD("paper", device="cuda").scan(case.x, case.prefix)

    by_offbeat(cases[0]), by_plain(cases[0])
    rows = []
    for case in cases:
        scores, seconds = timed(by_offbeat, case, clock=time.perf_counter)
        plain_seconds = timed(by_plain, case, clock=time.perf_counter)[1]
        rows.append([seconds, plain_seconds, case.vus_pr(scores), case.vus_pr(scores, 100)])
        print(case.name, np.round(rows[-1], 3), flush=True)
    ours, theirs, accuracy, at_100 = np.mean(rows, axis=0)
    print(f"{torch.cuda.get_device_name()}: {ours:.1f} s a file, plain {theirs:.1f} s ({theirs / ours:.1f}x)")
    print(f"VUS-PR {accuracy:.3f}, and {at_100:.3f} with a window of 100")


if __name__ == "__main__":
    parts = {"small": small, "paper": paper, "gpu": gpu}
    options = arguments(__doc__, *parts).parse_args()
    if options.part != "gpu":
        torch.set_num_threads(1)
    elif not torch.cuda.is_available():
        sys.exit("This part needs a GPU.")
    parts[options.part](tuning_cases(options.data), options.cache)
