"""Print the VUS-PR of mscad and care under the tsb-ad protocol, over several seeds.

    python benchmarks/networks_accuracy.py DATA PART [--cache DIR]

small    the `small` preset on the Tuning files, beside the default detector
unseen   the same, and care, on files that no setting was chosen on
bridges  each bridge, on every second Tuning file
shares   care's accuracy against its speed, on the Tuning files, GECCO and CalIt2; --plot draws it
routing  the CARE paper's comparisons, on every fourth Tuning file, GECCO and CalIt2
"""

import time
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import torch
from networks_data import arguments, care_cases, over_seeds, trained, tuning_cases, unseen_cases

import offbeat
from offbeat.detectors.networks import CARE, MSCAD, prefilter
from offbeat.detectors.networks.multiscale import BRIDGES

SHARES = {"history": (0.2, 0.1, 0.05, 0.02, 0.01), "batch": (0.2, 0.1, 0.05, 0.02)}
AT_SCORING = [
    {},
    {"routing": "random"},
    {"routing": "error"},
    *({"alignment": kind} for kind in ("none", "gaussian", "empirical")),
]
IN_TRAINING = [
    {"structure_attention": False},
    *({f"{term}_weight": 0} for term in ("bipartite", "boundary", "confidence")),
    {"two_stage": False},
]


class Pretrained(MSCAD):
    def fit(self, history):
        return self


def altered(detector, **changes):
    """With the same weights, and other parameters for scoring."""
    return type(detector)(**detector.parameters() | changes).restore(detector.state())


def backend_for(case, seed, cache, **changes):
    return trained(MSCAD("small", seed=seed, **changes), case, cache)


def care_for(case, seed, cache, **changes):
    backend = Pretrained("small", seed=seed).restore(backend_for(case, seed, cache).state())
    return trained(CARE(backend, seed=seed, **changes), case, cache)


def show(name, cases, seeds, scores_of):
    runs = [[(case, scores_of(case, seed)) for case in cases] for seed in seeds]
    period, fixed = (
        [np.mean([c.vus_pr(s, window) for c, s in run]) for run in runs] for window in (None, 100)
    )
    print(
        f"{name:32} {over_seeds(period)} (first seed {period[0]:.3f})  window 100: {over_seeds(fixed)}",
        flush=True,
    )


def compare(cases, seeds, cache):
    def unfocused(case, seed):
        state = backend_for(case, seed, cache).state()
        state["settings"] = np.char.replace(state["settings"], '"focus": 0.5', '"focus": 0')
        return MSCAD().restore(state).score(case.x)

    print(f"{len(cases)} files")
    show("small", cases, seeds, lambda case, seed: backend_for(case, seed, cache).score(case.x))
    show("small, focus=0", cases, seeds, unfocused)
    for name in ("neighbors", "spectral"):
        show(name, cases, [0], lambda case, _, name=name: offbeat.detector(name).scan(case.x, case.prefix))


def small(options, seeds):
    compare(tuning_cases(options.data), seeds, options.cache)


def unseen(options, seeds):
    cases = unseen_cases(options.data)
    compare(cases, seeds, options.cache)
    show("care", cases, seeds, lambda case, seed: care_for(case, seed, options.cache).score(case.x))


def bridges(options, seeds):
    cases = tuning_cases(options.data)[::2]
    for bridge in BRIDGES:
        changes = {} if bridge == "cross-attention" else {"bridge": bridge}
        show(bridge, cases, seeds, lambda c, s, k=changes: backend_for(c, s, options.cache, **k).score(c.x))


def routing(options, seeds):
    cases = tuning_cases(options.data)[::4] + care_cases(options.data)

    def scores(case, seed, changes):
        usual = care_for(case, seed, options.cache)
        if changes in AT_SCORING:
            return altered(usual, cut="batch", **changes).score(case.x)

        def train(network, *rest, really=prefilter.train):
            """The first stage does not depend on the gate, so it is not repeated."""
            if isinstance(network, prefilter.ResidualAutoencoder):
                network.load_state_dict(usual.prefilter.autoencoder.state_dict())
            else:
                really(network, *rest)

        with patch.object(prefilter, "train", train):
            return care_for(case, seed, options.cache, cut="batch", **changes).score(case.x)

    show(
        "backend alone", cases, seeds, lambda case, seed: backend_for(case, seed, options.cache).score(case.x)
    )
    for changes in AT_SCORING + IN_TRAINING:
        show(str(changes), cases, seeds, lambda case, seed, changes=changes: scores(case, seed, changes))


def shares(options, seeds):
    cases = tuning_cases(options.data) + care_cases(options.data)
    rules = [("backend", 1), *((cut, share) for cut in SHARES for share in SHARES[cut])]
    figures = np.zeros((len(rules), len(seeds), len(cases), 3))
    for seed, index in np.ndindex(figures.shape[1:3]):
        case, usual = cases[index], care_for(cases[index], seed, options.cache)
        usual.score(case.x[:500])
        for place, (cut, share) in enumerate(rules):
            detector = altered(usual, cut=cut, share=share) if place else usual.fitted_backend
            began = time.process_time()
            scores = detector.score(case.x)
            seconds = time.process_time() - began
            figures[place, seed, index] = case.vus_pr(scores), seconds, getattr(detector, "share_routed_", 1)
    accuracy, seconds = figures[..., 0].mean(2), figures[..., 1].sum(2)
    speed = seconds[0].sum() / seconds.sum(1)
    for (cut, share), own, means, times in zip(rules, figures, accuracy, speed, strict=True):
        print(
            f"{cut:8}{share:5}  VUS-PR {over_seeds(means)}  change {over_seeds(means - accuracy[0])}  "
            f"{times:4.1f}x  median routed {np.median(own[..., 2]):.0%}  "
            f"GECCO {own[:, -2, 0].mean():.3f}  CalIt2 {own[:, -1, 0].mean():.3f}"
        )
    if options.plot:
        plot(rules, accuracy, speed, options.plot)


def plot(rules, accuracy, speed, path):
    figure, axis = plt.subplots(figsize=(7, 3.8), layout="constrained")
    means, alone = accuracy.mean(1), accuracy[0].mean()
    axis.axhspan(alone - 0.02, alone, color="#e2e8f0", linewidth=0, label="within 0.02 of the backend")
    styles = {
        "backend": ("#334155", "mscad small alone"),
        "history": ("#1d4ed8", 'care, cut="history" (default)'),
        "batch": ("#b45309", 'care, cut="batch" (the paper\'s)'),
    }
    for cut, (colour, label) in styles.items():
        own = [place for place, rule in enumerate(rules) if rule[0] == cut]
        spread = accuracy[own].std(1, ddof=1)
        axis.errorbar(speed[own], means[own], spread, fmt="o-", color=colour, label=label, elinewidth=0.6)
        for place in own if cut in SHARES else []:
            point = speed[place], means[place]
            axis.annotate(
                rules[place][1], point, (4, 5), textcoords="offset points", color=colour, fontsize=9
            )
    axis.set(xscale="log", xlabel="times as fast as the backend, in scoring", ylabel="mean VUS-PR")
    axis.set_xticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
    axis.legend(loc="lower left", frameon=False)
    axis.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, unseen, bridges, shares, routing)}
    parser = arguments(__doc__, *parts)
    parser.add_argument("--plot", metavar="FILE.png")
    chosen = parser.parse_args()
    torch.set_num_threads(1)
    parts[chosen.part](chosen, range(chosen.seeds))
