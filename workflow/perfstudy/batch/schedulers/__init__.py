"""The registry of schedulers. Each is one module here, with the names that `base` lists."""

from perfstudy.batch.schedulers import generic, pbs, slurm, torque
from perfstudy.batch.schedulers.base import Dialect, Submitter
from perfstudy.spec.errors import NOWHERE, InputError, suggestion

SUBMITTERS: dict[str, Submitter] = {"slurm": slurm, "pbs": pbs, "torque": torque}
DIALECTS: dict[str, Dialect] = {**SUBMITTERS, "generic": generic}
submitter = SUBMITTERS.__getitem__


def dialect(kind: str) -> Dialect:
    if kind not in DIALECTS:
        message = f'scheduler.kind cannot be "{kind}". {suggestion(kind, DIALECTS)}'
        raise InputError(message, getattr(kind, "where", NOWHERE))
    return DIALECTS[kind]
