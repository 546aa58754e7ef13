"""Fit the votes, so that each event has a candidate that passes, and each healthy place has none."""

import numpy as np
import pandas as pd
import torch

from offbeat.engine.judge.features import DEPARTURE, DOUBT, FEATURES

VOTES, MOST_WEIGHTS = 7, 85
"""With a bias and a strength for each vote, and the prior, that makes 100 numbers."""
PARTS = {
    **dict.fromkeys(["aiops", "microsoft", "nab"], 2.5),
    **dict.fromkeys(["aiops live", "microsoft live", "nab live"], 2),
    **dict.fromkeys(["wide ASD", "wide SMD", "wide SKAB"], 1.2),
    **{
        "calendar": 2,
        "planted": 14,
        "univariate": 5,
        "quiet": 0.5,
        "univariate live": 0.7,
        "multivariate": 0.3,
    },
    **{"cases": 8, "crowded": 10, "made-up healthy": 12},
}
"""Each part's weight, which its examples share."""
EXACT = "planted", "cases", "crowded", "made-up healthy", "quiet"
"""Parts in which every miss and every false incident counts in full. The others' labels are only opinions."""
SIGNS = torch.tensor([1.0 if name in DEPARTURE else -1.0 if name in DOUBT else 0.0 for name in FEATURES])[
    :, None
]


class Problem:
    def __init__(self, examples):
        self.examples = pd.DataFrame([one._replace(bags=None) for one in examples])
        bags = [(number, *bag) for number, one in enumerate(examples) for bag in one.bags]
        owners, is_event, tables = zip(*bags, strict=True)
        self.owners, self.is_event = torch.tensor(owners), torch.tensor(is_event).float()
        self.bags = torch.repeat_interleave(torch.tensor([len(table) for table in tables]))
        table = torch.tensor(np.concatenate(tables))
        self.centre, self.unit = table.mean(0), table.std(0) + 0.1
        self.table = (table - self.centre) / self.unit
        part = self.examples["part"]
        self.events = torch.tensor(self.examples["events"].to_numpy()).float()
        self.weights = torch.tensor((part.map(PARTS) / part.map(part.value_counts())).to_numpy()).float()
        self.is_exact, self.is_partial = (
            torch.tensor(part.isin(EXACT).to_numpy()),
            torch.tensor((part == "calendar").to_numpy()),
        )
        kinds = self.examples["name"].str.split().str[0] + self.examples["is_live"].astype(str)
        self.kinds = torch.tensor(pd.factorize(kinds.where(part == "cases"))[0] + 1)

    def strongest(self, odds, softness=0.3):
        top = torch.full((len(self.owners),), -1e9).scatter_reduce(0, self.bags, odds.detach(), "amax")
        if not softness:
            return top
        return (
            top
            + softness
            * torch.zeros(len(top)).index_add(0, self.bags, ((odds - top[self.bags]) / softness).exp()).log()
        )

    def quality(self, passes):
        """Of each example, from each bag's chance of passing."""
        found, false, silent = (
            torch.zeros(len(self.events)).index_add(0, self.owners, terms)
            for terms in (
                passes * self.is_event,
                passes * (1 - self.is_event),
                torch.log1p(-0.999 * passes * (1 - self.is_event)),
            )
        )
        recall, precision, silent = (
            found / self.events.clamp(min=1),
            found / (found + false + 0.1),
            silent.exp(),
        )
        faulty = torch.where(
            self.is_exact, recall - 0.7 * (1 - silent), 2 * recall * precision / (recall + precision + 1e-3)
        )
        # Only well-known events are labelled in the calendar's series, so another incident is seldom wrong.
        return torch.where(
            self.is_partial, found / 2 - 0.02 * false, torch.where(self.events > 0, faulty, silent)
        )


def fit(problem, steps=900, seed=0, decay=0.01):
    """The votes as `weights.json` holds them, and their quality. Small weights are dropped on the way."""
    torch.manual_seed(seed)
    weights = torch.randn(len(FEATURES), VOTES) * 0.15
    weights = torch.where(SIGNS != 0, 0.7 * weights.abs() * SIGNS, weights)
    biases, strengths, prior = torch.randn(VOTES), torch.full((VOTES,), 16 / VOTES), torch.tensor(-3.0)
    parameters = [one.requires_grad_() for one in (weights, biases, strengths, prior)]
    optimiser, kept = torch.optim.Adam(parameters, betas=(0.9, 0.98)), torch.ones_like(weights)
    boosts, signs = torch.ones(int(problem.kinds.max()) + 1), 2 * problem.is_event - 1
    shares = problem.events[problem.owners].clamp(min=1) ** -(0.5 + problem.is_event / 2)
    for step in range(steps):
        done = step / steps
        odds = problem.strongest(torch.tanh(problem.table @ weights + biases) @ strengths + prior)
        importance = problem.weights * boosts[problem.kinds]
        # The margin's slope reaches candidates that are far from passing, which the quality's does not.
        margins = (
            importance[problem.owners] * shares * torch.nn.functional.softplus(1 - signs * odds).log1p()
        ).sum()
        quality = (importance * problem.quality(torch.sigmoid(odds / (1.6 - 0.8 * done)))).sum()
        loss = (
            (0.6 if done < 0.1 else 0.15) * margins
            - quality
            + decay * weights.square().sum()
            + 0.01 * (done < 0.6) * weights.abs().sum()
        )
        optimiser.param_groups[0]["lr"] = 0.05 * min(1, 3 * (1 - done))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        with torch.no_grad():
            weights.copy_(torch.where(SIGNS * weights < 0, 0, weights) * kept)
            strengths.clamp_(min=0)
            if 0.2 < done <= 0.65:
                count = MOST_WEIGHTS + int(
                    (weights.numel() - MOST_WEIGHTS) * max(1 - (done - 0.2) / 0.4, 0) ** 3
                )
                sizes = weights.abs() * strengths
                kept = (sizes > sizes.flatten().topk(min(count + 1, sizes.numel())).values[-1]).float()
            if done > 0.1 and step % 20 == 0:  # a case that often fails weighs more
                wrong = 1 - problem.quality((odds > 0.3 * signs).float()).clamp(min=0)
                often = torch.bincount(problem.kinds, wrong) > 0.03 * torch.bincount(problem.kinds)
                boosts[1:] = (boosts * torch.where(often, 1.2, 0.97)).clamp(1, 6)[1:]
    with torch.no_grad():
        odds = problem.strongest(torch.tanh(problem.table @ weights + biases) @ strengths + prior, 0)
        plain = weights / problem.unit[:, None]
        votes = [
            {
                "strength": round(float(strengths[k]), 2),
                "bias": round(float(biases[k] - problem.centre @ plain[:, k]), 3),
                "weights": {
                    name: round(float(w), 3) for name, w in zip(FEATURES, plain[:, k], strict=True) if w
                },
            }
            for k in strengths.argsort(descending=True)
        ]
        return {"prior": round(float(prior), 2), "votes": votes}, float(
            problem.weights @ problem.quality((odds > 0).float())
        )
