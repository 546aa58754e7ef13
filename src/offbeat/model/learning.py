"""From one history to its part of a model."""

import copy
from dataclasses import replace

import numpy as np

from offbeat.detectors import Detector
from offbeat.errors import InputError
from offbeat.incidents import Options, require_rows
from offbeat.incidents.survey import FEWEST_ROWS
from offbeat.io.wording import counted, listed
from offbeat.model.profiling import learn_profile
from offbeat.monitor.profile import Part
from offbeat.monitor.tracker import Tracker
from offbeat.rhythm import as_rates, rhythm_notes
from offbeat.series import Series


def learn(history: Series, detector: Detector) -> tuple[Part, list[str]]:
    """The part, with a fitted copy of the detector; and notes."""
    require_rows(history)
    if history.step is not None and history.step < np.timedelta64(1, "us"):
        raise InputError("The rows are under a microsecond apart; give --time none, to count them instead.")
    kept = (~history.missing).sum(axis=0) >= FEWEST_ROWS
    names = np.array(history.channels, object)
    scarce = [*history.blank_channels, *names[~kept]]
    history = replace(
        history, values=history.values[:, kept], missing=history.missing[:, kept], channels=list(names[kept])
    )
    history, notes = as_rates(history)
    notes += rhythm_notes(history)
    if scarce:
        notes.append(f"The model leaves out {listed(scarce)} (under {FEWEST_ROWS} values).")

    fitted, profile = copy.deepcopy(detector).fit(history.values), learn_profile(history)
    part = Part(fitted, replace(profile, calibration=fitted.trailing(profile.values).calibration))
    if count := Tracker(part, None, Options()).past_incidents:
        notes.append(
            f"The history holds {counted(count, 'incident')}, which the model does not take as normal."
        )
    return part, notes
