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
            from anchorsmith.tasks.base import Inputs, job_with_outcome, module_of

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
        searches = module_of(spec).searches(inputs)
        job = job_with_outcome(inputs, _solve(inputs, searches, report, {}) if searches else {})
        if reuse := locator.seen.reuse():
            job.progress.reuse.CopyFrom(reuse)
            if job.HasField("result"):
                job.result.reuse.CopyFrom(reuse)
        return job


def _solve(
    inputs: "Inputs", searches: "Searches", report: OnProgress, earlier: "Solutions"
) -> "Solutions":
    from anchorsmith.pipeline import stages
    from anchorsmith.pipeline.cores import in_threads

    def search_by_name(name: str) -> "Search":
        return stages.with_tables(name, searches[name], lambda: inputs)

    units, by_unit, best = stages.units(searches), [], 0.0
    with in_threads(lambda unit: stages.run_unit(unit, search_by_name), units) as results:
        for finalists in results:
            by_unit.append(finalists)
            best, stage = max(best, finalists[0].score or 0), v1.Progress.SEARCHING
            report(v1.Progress(stage=stage, done=len(by_unit), total=len(units), best_score=best))
    report(v1.Progress(stage=v1.Progress.SCORING, total=1, best_score=best))
    solutions = earlier | stages.winners(search_by_name, by_unit)
    later = stages.later_searches(inputs, solutions)
    return _solve(inputs, later, report, solutions) if later else solutions


_here = InProcess()
fit, inspect, check, sweep, compare = (
    _here.fit,
    _here.inspect,
    _here.check,
    _here.sweep,
    _here.compare,
)
