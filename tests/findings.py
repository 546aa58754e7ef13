from offbeat.io.files.inputs import find_inputs
from offbeat.run.detecting import run
from offbeat.run.job import Job


def findings_of(data, **options):
    """All that a run gives, which is more than `offbeat.detect` shows."""
    return run(find_inputs(data), Job.of(**options), jobs=1).findings
