"""`python -m perfstudy`."""

from perfstudy.cli import main

main()
