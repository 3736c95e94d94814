"""A machine: one kind of node, its scheduler and its toolchains."""

from math import inf
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from perfstudy.spec.cores import host_cores
from perfstudy.spec.environment import Block
from perfstudy.spec.fields import (
    ANY_CASE,
    AS_TEXT,
    NO_TEXT,
    Bash,
    Duration,
    Line,
    Many,
    Model,
    Name,
    Pattern,
    TimeLimit,
    Word,
    matching,
)
from perfstudy.spec.tree import Text

REQUIRED = "required"  # the account of a bundled machine, until the user sets theirs


class Node(Model):
    cores: PositiveInt | None = None
    gpus: NonNegativeInt | None = None
    cpu: Text = NO_TEXT
    """The microarchitecture, such as zen3. Default: that of the host."""
    cpu_model: Text = NO_TEXT
    """The model name, for conflict rules that concern one model."""
    gpu: Text = NO_TEXT
    peak_gflops: PositiveFloat | None = None
    peak_gbytes_per_s: PositiveFloat | None = None


class Queue(Model):
    name: Word
    min_nodes: PositiveInt = 1
    max_nodes: PositiveInt | None = None
    min_time: Duration = 0
    max_time: TimeLimit | None = None
    max_jobs: PositiveInt | None = None


_DEFAULT_QUEUE = Queue.model_construct(name=NO_TEXT)
_Named = BeforeValidator(lambda queue: {"name": queue} if isinstance(queue, str) else queue)


class Scheduler(Model):
    kind: Annotated[Text, AfterValidator(lambda kind: Text.at(kind.lower(), kind.where))]
    account: Word | None = None
    queue: Many[Annotated[Queue, _Named, AS_TEXT]] = []
    """A name, or a list of queues of which the first that fits is taken."""
    request: Line = NO_TEXT
    """Replaces the usual size options. $nodes, $ranks and the other counts expand."""
    options: Many[Line] = []
    exclusive: bool = True
    max_jobs: PositiveInt = 20
    """Allocations queued or running at once."""
    max_time: TimeLimit | None = None
    pack_time: Duration = 3600
    """The longest allocation that runs share; 0 gives each its own."""
    poll: TimeLimit = 30
    """The longest wait between two questions to the scheduler."""
    record_wait: Duration = 30
    """How long a record may take to appear on the shared file system after its job has ended."""
    build_on: Annotated[Literal["login", "compute"], ANY_CASE] = "login"

    @property
    def queues(self) -> list[Queue]:
        """The queues to choose from. One without a name stands for the site's default."""
        return self.queue or [_DEFAULT_QUEUE]

    def longest(self, queue: Queue) -> float:
        return min(self.max_time or inf, queue.max_time or inf)

    def queue_for(self, nodes: int, seconds: float) -> Queue | None:
        """Return the first queue that takes a job of this size."""
        fitting = (queue for queue in self.queues if queue.min_nodes <= nodes <= (queue.max_nodes or inf))
        return next((queue for queue in fitting if seconds <= self.longest(queue)), None)


class LauncherLimits(Model):
    """The most that the binding in the machine's launcher can hold."""

    ranks_per_node: PositiveInt | None = None
    threads: PositiveInt | None = None


def _remote_folder(folder: Text) -> Text:
    if folder.startswith("$"):
        raise ValueError("is not expanded. Write the path out, or start it with ~/")
    if not folder.strip() or ":" in folder or not folder.isprintable():
        raise ValueError("cannot hold a Python environment. Give a path on one line, without `:`")
    return folder


class Ssh(Model):
    host: Annotated[
        Text, matching(r"[\w\[][\w.@:%+/\[\]-]*", "is not a host. Give a name as for ssh, such as me@lumi")
    ]
    """As you would give it to ssh. Ports, keys and jump hosts belong in ~/.ssh/config."""
    folder: Annotated[Text, AfterValidator(_remote_folder)]
    """Where perfstudy and the results go there. Compute nodes must see it."""
    setup: Bash = NO_TEXT
    """Bash that runs first in the login shell there, such as `module load cray-python`."""


class Toolchain(Block):
    launcher: Bash | None = None


_Empty = BeforeValidator(lambda block: {} if getattr(block, "blank", False) else block)


class Machine(Model):
    name: Name
    description: Text = NO_TEXT
    hostname: Pattern | None = None
    """Matches the whole host name of a login node."""
    ssh: Ssh | None = None
    """How another computer reaches it."""
    node: Node = Field(default_factory=Node)
    scheduler: Scheduler | None = None
    launcher: Bash | None = None
    launcher_limits: LauncherLimits = Field(default_factory=LauncherLimits)
    module_init: Text | None = None
    """The script that defines the `module` function, where it is not found without help."""
    toolchains: dict[Name, Annotated[Toolchain, _Empty]] = {}
    """Named module sets. The first is the default."""
    applications: dict[Text, dict[Text, Any]] = {}
    """What an application needs here. It is merged into the application."""
    tools: dict[Text, dict[Text, Any]] = {}
    """What a tool needs here. It is merged into the tool."""

    @property
    def node_values(self) -> dict[str, str]:
        """What expressions know of a node. Without a scheduler, the node is this host."""
        cores = self.node.cores or (None if self.scheduler else len(host_cores()))
        counts = {"node.cores": cores, "node.gpus": self.node.gpus}
        return {name: str(count) for name, count in counts.items() if count is not None}

    @property
    def all_toolchains(self) -> dict[Text, Toolchain]:
        return self.toolchains or {Text("system"): Toolchain()}
