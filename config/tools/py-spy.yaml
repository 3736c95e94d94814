description: py-spy. Samples the call stacks of a Python program and its child processes, without changing it
parameters:
  py_spy_rate: 100 # samples a second
probe: py-spy --version
# py-spy exits with 0 whatever the program does, and kills its child once no Python is left. So a
# grandchild sends the program's code back through a pipe.
wrap: >-
  bash -c 'rate=$1 out=$2; shift 2; exec {log}>&1;
  code=$(exec {pipe}>&1 >&"$log";
  py-spy record --subprocesses --function --format speedscope --rate "$rate" --output "$out.json"
  -- bash -c "pipe=\$0; (\"\$@\" {pipe}>&-; echo \$? >&\$pipe); :" "$pipe" "$@");
  exit "${code:-1}"' py-spy "$py_spy_rate" "$profile/py-spy.$rank"
reader: pyspy
view: speedscope $profile/py-spy.0.json
