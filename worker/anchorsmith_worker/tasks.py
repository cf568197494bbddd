"""A Celery task for each stage of a job. It claims its unit, runs it and reports to the ledger."""

import gc
import logging
from contextlib import suppress
from typing import Any

from billiard.exceptions import TimeLimitExceeded, WorkerLostError
from celery import Task, signals
from redis import RedisError

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.jobstore.unit import Unit, task_name
from anchorsmith.pipeline.local import warm_up
from anchorsmith.storage.roots import Roots
from anchorsmith_worker.celery import app, database, ledger, settings
from anchorsmith_worker.claims import Claim, Claims
from anchorsmith_worker.context import UnitContext
from anchorsmith_worker.outputs import JobOutput, UnitOutput
from anchorsmith_worker.renewal import renewing
from anchorsmith_worker.stages import STAGES

claims = Claims(ledger, settings)
log = logging.getLogger(__name__)


def run_unit(task: "Task[Any, str]", job: str, index: int, round: int) -> str:
    """Returns what became of the unit, for Flower to show."""
    request: Any = task.request
    unit = Unit(job, STAGE_OF_TASK[task.name], index, round)
    claim = claims.claim(unit, request.delivery_info["routing_key"], request.id, request.hostname)
    if not claim:
        return "no longer needed"
    with renewing(claim, claims, app):
        output = _run_stage(claim)
    claims.finish(claim, output)
    return "done"


STAGE_OF_TASK = {task_name(stage): stage for stage in STAGES}
for name in STAGE_OF_TASK:
    app.task(
        name=name,
        bind=True,
        shared=False,
        autoretry_for=(ServiceError,),
        max_retries=4,
        default_retry_delay=1,
        # Celery logs these as expected, without a traceback.
        throws=(InputError, RedisError),
    )(run_unit)


def _run_stage(claim: Claim) -> UnitOutput | JobOutput:
    try:
        return STAGES[claim.unit.stage](UnitContext(claim, database, settings))
    except AnchorsmithError as error:
        if error.reason == Reason.NOT_FOUND and (fault := Roots(settings.root_list).unmounted()):
            raise InputError(error.reason, f"{error.message}; {fault}") from None
        raise
    except RedisError:
        raise
    except Exception as error:
        task = task_name(claim.unit.stage)
        log.exception("%s crashed", task, extra={"job": claim.unit.job})
        cause = f"{task} hit {type(error).__name__}: {error}"
        raise ServiceError(Reason.WORK_FAILED, cause) from error


@signals.worker_init.connect
def _load_kernels(**_: object) -> None:
    """The pool's processes are forked after this, so each starts with the kernels loaded."""
    warm_up()
    gc.freeze()


@signals.task_retry.connect
def _on_retry(sender: Any, request: Any, reason: Any, **_: object) -> None:
    _on_failure(sender, request.id, request.kwargs, reason.exc)


@signals.task_failure.connect
def _on_failure(
    sender: Any, task_id: str, kwargs: dict[str, Any], exception: Exception, **_: object
) -> None:
    """Tells the ledger. Unlike a task's own hooks, the signals also come for a killed process."""
    if not isinstance(exception, AnchorsmithError):
        cause = f"{type(exception).__name__}: {exception}"
        if isinstance(exception, TimeLimitExceeded):
            cause = f"a unit of work ran past its limit of {settings.unit_seconds:g} s"
        elif isinstance(exception, WorkerLostError):
            cause = "a worker's process died or froze; it may have run out of memory"
        exception = ServiceError(Reason.WORK_FAILED, cause)
    # Without Redis the claim lapses, which has the same effect.
    with suppress(RedisError):
        claims.fail(Unit(stage=STAGE_OF_TASK[sender.name], **kwargs), task_id, exception)
