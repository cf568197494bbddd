"""Jobs in this process: the stages that the workers run, without a queue.

What is heavy is imported on first use, so that the light distribution can say what it lacks.
"""

import os
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from anchorsmith import v1
from anchorsmith.errors import needing_packages
from anchorsmith.spec.keywords import to_spec
from anchorsmith.spec.resolve import resolve, sources
from anchorsmith.verbs import OnProgress, Source, Verbs

if TYPE_CHECKING:
    from anchorsmith.engine.goal import Search
    from anchorsmith.tasks.base import Inputs, Searches, Solutions


class InProcess(Verbs):
    def run(
        self,
        task: v1.Spec.Task,
        source: Source,
        options: Mapping[str, Any],
        progress: OnProgress | None = None,
    ) -> v1.Job:
        with needing_packages("a job in this process"):
            from anchorsmith.dataset.boxes import from_array
            from anchorsmith.pipeline.reading import read
            from anchorsmith.storage.locate import Locator
            from anchorsmith.tasks.base import Inputs, job_with_outcome, module_of, next_searches

        locator = Locator(None)

        def report(state: v1.Progress) -> None:
            if progress:
                state.MergeFrom(v1.Progress(reuse=locator.seen.reuse()))
                progress(state)

        if isinstance(source, str | os.PathLike):
            spec = resolve(to_spec(source, options, task))
            # Importing numba takes as long as reading thousands of files, so the two overlap.
            load_task = partial(module_of, spec)
            readings = [read(at, spec, report, load_task, locator) for at in sources(spec)]
            inputs = Inputs(spec, readings)
        else:
            spec = resolve(to_spec("", options, task))
            inputs = Inputs(spec, [], from_array(source, spec))
        report(v1.Progress(stage=v1.Progress.COMPRESSING, total=1))
        solutions: Solutions = {}
        while searches := next_searches(inputs, solutions):
            solutions |= _solve(inputs, searches, report)
        job = job_with_outcome(inputs, solutions)
        reuse = locator.seen.reuse()
        if reuse:
            job.progress.reuse.CopyFrom(reuse)
            if job.HasField("result"):
                job.result.reuse.CopyFrom(reuse)
        return job


def _solve(inputs: "Inputs", searches: "Searches", report: OnProgress) -> "Solutions":
    """Runs the searches on all cores, and returns what each found."""
    from anchorsmith.pipeline import cores, stages

    def search_by_name(name: str) -> "Search":
        return stages.prepared(searches[name], lambda: inputs)

    units = stages.units(searches)
    by_unit = []
    best = 0.0
    with cores.in_threads(lambda unit: stages.run_unit(unit, search_by_name), units) as results:
        for finalists in results:
            by_unit.append(finalists)
            best = max(best, finalists[0].score or 0)
            stage = v1.Progress.SEARCHING
            report(v1.Progress(stage=stage, done=len(by_unit), total=len(units), best_score=best))
    report(v1.Progress(stage=v1.Progress.SCORING, total=1, best_score=best))
    return stages.winners(search_by_name, by_unit)


def warm_up(everything: bool = False) -> None:
    """Loads the kernels of a fit, or all of them, and compiles those that are not cached yet."""
    import numpy as np

    # Some kernels run only on many boxes, and others only if the anchors in use miss some.
    many = np.random.default_rng(0).uniform(1, 640, (60_000, 2))
    thin = many[:64] / (1, 9)
    fit(many, restarts=1)
    for detector in ("yolov5", "tensorflow"):
        fit(thin, restarts=1, detector=detector)
    if everything:
        fit(thin, method="kmeans-euclidean")
        fit(thin, method="kmeans-median", ceiling=True)


_here = InProcess()
fit = _here.fit
inspect = _here.inspect
check = _here.check
sweep = _here.sweep
compare = _here.compare
