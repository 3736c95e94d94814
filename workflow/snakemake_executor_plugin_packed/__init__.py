"""The Snakemake executor `packed`. It hands steps to perfstudy, which packs them into shared batch jobs."""

from pathlib import Path
from typing import Any

from snakemake_interface_executor_plugins.executors.base import AbstractExecutor, SubmittedJobInfo
from snakemake_interface_executor_plugins.settings import CommonSettings

common_settings = CommonSettings(
    non_local_exec=True,
    implies_no_shared_fs=False,
    job_deploy_sources=False,
    auto_deploy_default_storage_provider=False,
)


class Executor(AbstractExecutor):  # type: ignore[misc]
    def run_job(self, job: Any) -> None:
        info = SubmittedJobInfo(job)
        if not hasattr(job.params.get("study"), "submit"):
            self.report_job_error(info, "packed submits perfstudy's steps only. Add `localrule: True`.")
            return
        Path(job.output[0]).parent.mkdir(parents=True, exist_ok=True)
        job.params.study.submit(
            job.params.row,
            job.log[0],
            lambda ok: (self.report_job_success if ok else self.report_job_error)(info),
        )

    def shutdown(self) -> None:
        """The campaign stops submitting when it ends, and decides whether its jobs go on."""

    def cancel(self) -> None:
        """See `shutdown`."""

    def handle_job_success(self, job: Any) -> None:
        """There is nothing to clean up."""

    def handle_job_error(self, job: Any) -> None:
        """There is nothing to clean up."""
