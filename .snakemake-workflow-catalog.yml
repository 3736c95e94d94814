usage:
  mandatory-flags:
    desc: >-
      Install the checkout first, with `pip install .`. Choose profiles/local, profiles/slurm or profiles/pbs
      to suit the machine, and name the study with `--config study=NAME`.
    flags: --profile profiles/local
  software-stack-deployment:
    conda: false # each step loads its own modules, and perfstudy creates conda environments itself
    apptainer: false
    apptainer+conda: false
  report: false # every invocation writes results/STUDY/report.html
