"""What a record says of the shell's variables, which can hold secrets.

Only a variable that is known to steer performance is recorded with its value. Any other of the same families
gets "#KEY:DIGEST", a digest under a key that stays with the user. So a change shows, and no value does.
"""

import hashlib
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from perfstudy.store.paths import cache_folder

# Each family's prefix, with the rest of the names whose values are recorded.
_KNOWN = {
    "OMP_": """NUM_THREADS PLACES PROC_BIND SCHEDULE DYNAMIC NESTED STACKSIZE WAIT_POLICY THREAD_LIMIT
        MAX_ACTIVE_LEVELS DEFAULT_DEVICE TARGET_OFFLOAD NUM_TEAMS TEAMS_THREAD_LIMIT ALLOCATOR""",
    "GOMP_": "CPU_AFFINITY SPINCOUNT STACKSIZE",
    "KMP_": "AFFINITY BLOCKTIME HW_SUBSET LIBRARY STACKSIZE",
    "MKL_": "NUM_THREADS DYNAMIC THREADING_LAYER ENABLE_INSTRUCTIONS CBWR DEBUG_CPU_TYPE",
    "OPENBLAS_": "NUM_THREADS CORETYPE",
    "ACC_": "DEVICE_TYPE DEVICE_NUM NUM_CORES",
    "KOKKOS_": "NUM_THREADS DEVICE_ID MAP_DEVICE_ID_BY",
    "OMPI_MCA_": """pml btl mtl osc coll io hwloc_base_binding_policy rmaps_base_mapping_policy
        rmaps_base_oversubscribe mpi_yield_when_idle btl_vader_single_copy_mechanism""",
    "PRTE_MCA_": "hwloc_default_binding_policy rmaps_default_mapping_policy",
    "MPICH_": "GPU_SUPPORT_ENABLED ASYNC_PROGRESS RANK_REORDER_METHOD OFI_NIC_POLICY SMP_SINGLE_COPY_MODE",
    "MPIR_CVAR_": "ENABLE_GPU ASYNC_PROGRESS NOLOCAL",
    "I_MPI_": "FABRICS OFI_PROVIDER PIN PIN_DOMAIN PIN_ORDER PIN_PROCESSOR_LIST OFFLOAD",
    "MV2_": "ENABLE_AFFINITY CPU_BINDING_POLICY CPU_MAPPING USE_CUDA",
    "HYDRA_": "BINDING",
    "PALS_": "CPU_BIND MEM_BIND DEPTH PPN NRANKS",
    "UCX_": "TLS NET_DEVICES RNDV_THRESH RNDV_SCHEME MEMTYPE_CACHE",
    "FI_": "PROVIDER MR_CACHE_MONITOR CXI_RX_MATCH_MODE",
    "PSM2_": "DEVICES MULTIRAIL",
    "PSM3_": "DEVICES MULTIRAIL",
    "NCCL_": "ALGO PROTO DEBUG IB_DISABLE P2P_DISABLE P2P_LEVEL NET_GDR_LEVEL SOCKET_IFNAME",
    "RCCL_": "",
    "CUDA_": "VISIBLE_DEVICES DEVICE_ORDER LAUNCH_BLOCKING MODULE_LOADING DEVICE_MAX_CONNECTIONS",
    "CUBLAS_": "WORKSPACE_CONFIG",
    "HIP_": "VISIBLE_DEVICES LAUNCH_BLOCKING",
    "HSA_": "XNACK ENABLE_SDMA OVERRIDE_GFX_VERSION",
    "ROCR_": "VISIBLE_DEVICES",
    "ROCM_": "",
    "GPU_": "DEVICE_ORDINAL MAX_HW_QUEUES",
    "ZE_": "AFFINITY_MASK FLAT_DEVICE_HIERARCHY",
    "MALLOC_": "ARENA_MAX MMAP_MAX_ MMAP_THRESHOLD_ TRIM_THRESHOLD_ CHECK_ PERTURB_",
    "TCMALLOC_": "",
    "MIMALLOC_": "",
    "HUGETLB_": "DEFAULT_PAGE_SIZE MORECORE",
    "GLIBC_": "TUNABLES",
    "LD_PRE": "LOAD",
    "LD_BIND_": "NOW",
}
FAMILIES = tuple(_KNOWN)
STEERING = frozenset(family + rest for family, names in _KNOWN.items() for rest in names.split())
REPLACED = "*"  # an inherited variable that the study replaced, so that its value did not matter
HIDDEN = "#"  # alone, it says only that the variable was set
_DIGEST = re.compile(r"#([0-9a-f]{4}):[0-9a-f]{8}")


def key_file() -> Path:
    return cache_folder() / "key"


def create_key() -> None:
    """Without a key, as in a read-only home, records say only that a variable was set."""
    with suppress(OSError):
        key_file().parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(key_file(), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(f"{secrets.token_hex(32)}\n")


def read_key() -> str:
    with suppress(OSError):
        return key_file().read_text().strip()
    return ""


def as_recorded(name: str, value: str) -> str:
    """Return what `ps_note_surroundings` would record."""
    if name in STEERING:
        return value
    if key := read_key():
        digest = hashlib.sha256(os.fsencode(f"{key}{name}={value}")).hexdigest()
        return f"{HIDDEN}{key[:4]}:{digest[:8]}"
    return HIDDEN


def as_expanded(name: str) -> str:
    """Return what a step notes of a variable that its commands take from this shell: "" if it has none."""
    value = os.environ.get(name)
    return as_recorded(name, value) if value else ""


def public(name: str, recorded: str) -> str:
    """Hide a value that was recorded in the clear, although it is not known to steer performance."""
    if name in STEERING or recorded == REPLACED or _DIGEST.fullmatch(recorded):
        return recorded
    return HIDDEN


def can_be_compared(first: str, second: str) -> bool:
    """Digests under different keys say nothing, and nor does a value that did not matter."""
    if REPLACED in (first, second):
        return False
    if first.startswith(HIDDEN) and second.startswith(HIDDEN):
        return first.partition(":")[0] == second.partition(":")[0]
    return True
