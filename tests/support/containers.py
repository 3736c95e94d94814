"""The real Apptainer, and an image that is small since it borrows this host's /usr."""

from support import conda_package


def prepare(project, name):
    """Put Apptainer where any user can start it, and write a sandbox."""
    project.env["PATH"] += f":{conda_package('apptainer', project.folder)}/bin"
    project.env["APPTAINER_BIND"] = "/usr,/etc/alternatives,/etc/openmpi"
    project.env["APPTAINER_UNSQUASH"] = "1"  # /dev/fuse may be closed to users
    root = project.write(f"{name}/of-the-image", "one\n").parent
    project.write(
        f"{name}/.singularity.d/env/90-environment.sh", "export WHO=image PATH=/of-image:/usr/bin\n"
    )
    for folder in ("usr", "tmp", "proc", "sys", "dev", "etc/alternatives", "etc/openmpi"):
        (root / folder).mkdir(parents=True)
    for folder in ("bin", "lib", "lib64"):
        (root / folder).symlink_to(f"usr/{folder}")
    return root
