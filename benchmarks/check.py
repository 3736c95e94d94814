"""`perfstudy check` of 3 toolchains by 4 tools, with 15 modules each. Needs Lmod or Tcl Modules."""

from pathlib import Path

from common import PERFSTUDY, measure, scratch, write_study


def main() -> None:
    with scratch() as folder:
        sets = {name: [f"{name}{number}/1.0" for number in range(15)] for name in ("gnu", "amd", "cray")}
        tools = [{"name": name, "modules": f"{name}/1.0", "probe": "true"} for name in "abcd"]
        for module in (
            *(module for modules in sets.values() for module in modules),
            *(t["modules"] for t in tools),
        ):
            file = Path("modules", module)
            file.parent.mkdir(parents=True)
            file.write_text(f"#%Module\nprepend-path PATH /opt/{module}/bin\n")
        toolchains = {
            name: {"modules": [f"use {folder}/modules", *modules]} for name, modules in sets.items()
        }
        machine = {"name": "site", "toolchains": toolchains}
        write_study(1, machines=machine, sweep={"toolchain": [*sets]}, tools=tools)
        print(f"{measure(PERFSTUDY, 'check', 's.yaml').seconds:.1f} s\n{Path('printed').read_text()}")


if __name__ == "__main__":
    main()
