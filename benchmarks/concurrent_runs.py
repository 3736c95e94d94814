"""What `concurrent` saves on 16 cases of one second."""

from common import PERFSTUDY, measure, scratch, write_study

NAP = {"name": "nap", "parameters": {"size": 1}, "run": "sleep 1"}


def main() -> None:
    for concurrent in (False, True):
        with scratch():
            write_study(16, application=NAP, concurrent=concurrent)
            print(f"concurrent: {concurrent}: {measure(PERFSTUDY, 'run', 's.yaml').seconds:.1f} s")


if __name__ == "__main__":
    main()
