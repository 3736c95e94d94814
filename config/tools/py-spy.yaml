description: py-spy. Samples the call stacks of a Python program and its child processes, without changing it
parameters:
  py_spy_rate: 100 # samples a second
probe: py-spy --version
# py-spy exits with 0 whatever the program does, so a shell between them saves the program's code.
wrap: >-
  bash -c 'rate=$1 out=$2; shift 2;
  py-spy record --subprocesses --function --format speedscope --rate "$rate" --output "$out.json"
  -- bash -c "\"\$@\"; echo \$? >\"\$0\"" "$out.exit" "$@";
  [[ -s $out.exit ]] && exit "$(<"$out.exit")"' py-spy "$py_spy_rate" "$profile/py-spy.$rank"
reader: pyspy
view: speedscope $profile/py-spy.0.json
