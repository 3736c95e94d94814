# shellcheck shell=bash disable=SC2154
# Tests the launcher, which the script has put into the function _ps_launch.

_ps_block() {
    ps_note blocked true
    ps_fail "$1"
}

ps_write_size_program() {
    cat >"$1" <<'END'
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("perfstudy-world-size %d\n", size);
    return MPI_Finalize();
}
END
}

# ps_confirm_launcher MARKER RANKS PROGRAM...: once for each marker, check that the ranks form one MPI job.
ps_confirm_launcher() {
    [[ ! -e $1 ]] || return 0
    local sizes
    sizes=$(_ps_launch "${@:3}" 2>&1) || return 0 # the run itself will show what is wrong
    if [[ $sizes =~ perfstudy-world-size\ ([0-9]+) && ${BASH_REMATCH[1]} != "$2" ]]; then
        _ps_block "the launcher starts separate MPI jobs of size ${BASH_REMATCH[1]}, not one of $2 ranks; $_ps_launcher_fix"
    fi
    : >"$1"
}
_ps_launcher_fix="use the launcher of this MPI library, or tell srun its PMI (--mpi=pmix for Open MPI, --mpi=pmi2 for MPICH)"

# ps_has_same_mpi PROGRAM TEST OTHERWISE: whether an installed program uses the MPI library of the test.
# OTHERWISE is the answer, true or false, for a program that does not show its library, such as a script.
ps_has_same_mpi() {
    local program libraries=() pattern='libmpi(ch|_cray|_gnu[_0-9]*)?\.so[.0-9]* => ([^ ]+)'
    for program in "$1" "$2"; do
        [[ $(ldd "$(type -P "$program")") =~ $pattern ]] || { "$3"; return; }
        libraries+=("${BASH_REMATCH[2]}")
    done
    [[ ${libraries[0]} -ef ${libraries[1]} ]]
} 2>/dev/null

# The EXIT trap around the program. If MPI could not start, it cannot in this allocation's other runs either.
ps_judge_launch() {
    local signs='(rror|ailed|ABORT).* in (internal_|P)?MPI_Init|direct launched using|PMI[2xX]?_[Ii]nit.* (failed|returned)'
    if (($1)) && grep -qE "$signs" < <(tail -c 20000 "$_ps_folder"/log*); then
        echo "MPI cannot start under this launcher; $_ps_launcher_fix" >"$_ps_asked_in.broken"
        ps_note reason "$(<"$_ps_asked_in.broken")"
    fi
}
