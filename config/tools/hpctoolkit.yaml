description: HPCToolkit. Sampled call paths of every thread, and GPU kernels and copies, with no rebuild
parameters:
  hpctoolkit_events: CPUTIME # with spaces between them; a case with gpus adds its GPU's event
  hpctoolkit_options: "" # such as -t, for a trace
probe: hpcrun --version
wrap: |
  hpcrun_events=()
  for event in $hpctoolkit_events; do hpcrun_events+=(-e "$event"); done
  if ((gpus > 0)) && [[ $hpctoolkit_events != *gpu=* ]]; then
    case $gpu in
      gfx*)  # release 2025.1 renamed this event
        if [[ $(hpcrun --version) =~ 20(2[5-9]|[3-9][0-9])\. ]]; then hpcrun_events+=(-e gpu=rocm); else hpcrun_events+=(-e gpu=amd); fi ;;
      sm_*) hpcrun_events+=(-e gpu=nvidia) ;;
    esac
  fi
  hpcrun -o "$profile/measurements" "${hpcrun_events[@]}" $hpctoolkit_options
process: |
  hpcstruct "$profile/measurements"
  hpcprof -o "$profile/database" "$profile/measurements"
reader: hpctoolkit
view: hpcviewer $profile/database
conflicts:
  - module: darshan-runtime
    fix: unload
    why: hpcrun's sampling can deadlock inside Darshan
    source: https://gitlab.com/hpctoolkit/hpctoolkit/-/blob/develop/doc/src/users/known-issues.md
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
  - when: {openmp: true}
    severity: warning
    why: >-
      GCC's OpenMP runtime has no tool interface and Cray's only part of one, so worker threads appear apart
      from main. Use LLVM's runtime, or set OMP_TOOL=disabled if the run misbehaves
    source: https://gitlab.com/hpctoolkit/hpctoolkit/-/blob/develop/doc/src/users/gpu/gpu.md
  - module: hpctoolkit<2022.10
    severity: error
    why: this release writes the older XML database, which perfstudy does not read
    source: https://gitlab.com/hpctoolkit/hpctoolkit/-/blob/develop/CHANGELOG.md
  - module: hpctoolkit<2024.01.1
    when: {rocm: "[6-9].*"}
    severity: error
    why: ROCm 6 needs HPCToolkit 2024.01.1 or later
    source: https://gitlab.com/hpctoolkit/hpctoolkit/-/blob/develop/CHANGELOG.md
  - module: rocm<5.3.3
    severity: warning
    why: before ROCm 5.3.3 the kernels have no names
    source: https://gitlab.com/hpctoolkit/hpctoolkit/-/blob/develop/CHANGELOG.md
  - module: rocm>=6.0,<6.0.1
    severity: warning
    why: under ROCm 6.0.0 the OpenMP runtime's frames show; set hpctoolkit_options to --disable-auditor
    source: https://gitlab.com/hpctoolkit/hpctoolkit/-/blob/develop/doc/src/users/known-issues.md
  - module: rocm>=6.1,<6.1.5
    severity: warning
    why: an HPCToolkit built on ROCprofiler-SDK may stop with "rocprofiler_configure not found" until ROCm 6.1.5
    source: https://rocm.docs.amd.com/en/docs-6.1.5/about/release-notes.html
