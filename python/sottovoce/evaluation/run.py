"""`evaluate`: every method on every scene, scored and reported."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack

from sottovoce import checks, parallel
from sottovoce.checks import AnyPath
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.evaluation.built_in import ENHANCERS
from sottovoce.evaluation.methods import Methods, resolve
from sottovoce.evaluation.plan import Plan
from sottovoce.evaluation.reports.folder import write_reports
from sottovoce.evaluation.results import UNPROCESSED, UNPROCESSED_AIR, Outcome, Results
from sottovoce.evaluation.scenes import Scene, read_scenes
from sottovoce.evaluation.trial import Trial
from sottovoce.evaluation.workspace import Workspace
from sottovoce.messages import describe, progress_bar
from sottovoce.workers import local_workers

DEFAULT_SCORES = ("snr", "si_sdr", "segmental_snr")
# Enough queued trials to keep a large cluster busy. They hold paths, not audio.
CLUSTER_BACKLOG = 1024


def evaluate(
    scenes: AnyPath | Iterable[Scene],
    methods: Methods = "auto",
    output: AnyPath | None = None,
    *,
    scores: str | Sequence[str] = DEFAULT_SCORES,
    baseline: str = UNPROCESSED,
    against_air: str | Iterable[str] = (),
    model: SpeechModel | AnyPath | None = None,
    training: str = "listed",
    channels: Sequence[int] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    resume: bool = True,
    force: bool = False,
    progress: bool = True,
) -> Results:
    """Runs methods on scenes and scores them, beside the unprocessed input.

    Args:
        scenes: A scene list's path, or scenes such as `pair_folders` gives.
        methods: One method, a list, or a dict by name. A method is the name of one of ours, a
            folder of outputs named after the scenes, or a function `f(body, air, rate)` or
            `f(mixture, rate)`. A function may also ask for `model`, `clean`, `scene` and `seed`.
        output: A folder for the cleaned audio and the reports. A run into the same folder reuses
            each result whose inputs, code and settings are unchanged, unless `resume` is off.
            A function of the caller's is run again, unless it has a `version` attribute.
        scores: Names from `SCORES`. There are none if no scene has a clean file.
        baseline: The method that the reports' paired differences are taken against.
        against_air: Names of methods to score against the clean air channel, as "enhance" is.
        model: One speech model for all scenes, in place of any training.
        training: "listed" trains on each scene's training folder, if it has one; "leave-one-out"
            on the other sentences; "none" on nothing.
        channels: The channels to use, the body's first.
        jobs: How many scenes run at once: by default, one for each core. A function of the
            caller's is called from that many threads.
        executor: Runs the scenes instead: a process pool, or a cluster that sees the same files.
        force: Allows an output folder that holds other files.
        progress: Shows a bar on a terminal.

    A scene that fails is listed in the result's `failures`, and the others go on.
    """
    jobs = parallel.cores() if jobs is None else checks.whole(jobs, "jobs", 1, checks.MAX_THREADS)
    listed = read_scenes(scenes) if isinstance(scenes, str | os.PathLike) else scenes
    workspace = None if output is None else Workspace(output, force=force)
    listed, named = [scene.absolute() for scene in listed], resolve(methods)
    asked = [against_air] if isinstance(against_air, str) else list(against_air)
    for name in asked:
        checks.one_of(name, "A method to score against the air channel", named)
    ours = ENHANCERS.values()
    in_air = [n for n, m in named.items() if n in asked or getattr(m, "function", None) in ours]
    inputs = [UNPROCESSED, UNPROCESSED_AIR] if in_air else [UNPROCESSED]
    scores = [scores] if isinstance(scores, str) else scores
    plan = Plan(
        listed,
        {**dict.fromkeys(inputs), **named},
        (*inputs[1:], *in_air),
        tuple(dict.fromkeys(scores)) if any(scene.clean for scene in listed) else (),
        baseline,
        SpeechModel.load(model) if isinstance(model, str | os.PathLike) else model,
        training,
        tuple(channels) if channels else None,
        seed,
        workspace,
    )
    results = Results(plan.scenes, tuple(plan.methods), plan.scores, baseline, plan.settings())
    results.in_air = plan.in_air
    rows = {scene.name: row for row, scene in enumerate(plan.scenes)}

    with ExitStack() as stack:
        if workspace:
            stack.enter_context(workspace.journal())
        backlog = CLUSTER_BACKLOG if executor else 4 * jobs
        # Our own pool cancels as it shuts down. Before Python 3.12, a future cancelled from
        # outside makes a pool print a traceback when Ctrl-C then kills its workers.
        borrowed = executor is not None
        if executor is None:
            count = min(jobs, len(rows))
            executor = stack.enter_context(local_workers(count, may_fork=plan.runs_only_our_code))
        trials = plan.trials(resume=resume)
        finished = parallel.as_finished(executor, Trial.run, trials, backlog, cancel=borrowed)
        for trial, future in progress_bar(len(rows), "scene", finished, shown=progress):
            if error := future.exception():  # Its worker was killed, or it could not be sent.
                outcomes = dict.fromkeys(plan.methods, Outcome(error=describe(error)))
            for method, outcome in (outcomes if error else future.result()).items():
                results.enter(rows[trial.scene.name], method, outcome)
                if workspace and outcome.key and not outcome.reused:
                    workspace.record(trial.scene.name, method, outcome)

    results.failures.sort(key=lambda failure: rows[failure.scene])
    if workspace:
        write_reports(results, plan, workspace.folder)
    return results
