# Sourced by the shell test runners: runs named checks side by side and prints the closing tally.
#
#   JOBS       checks at a time (default: one for each core)
#   VERBOSE=1  also print the checks that pass
set -u

# make gives the target's name, which a runner that this one starts must not take for its own.
suite_name=${SUITE-}
unset SUITE

# shellcheck disable=SC2034 # for the runners
root=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")/..")
scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# preloadable LIB: prints the absolute path. The loader only warns about a library that it cannot
# use, and everything would then pass on glibc.
preloadable() {
    [[ -f $1 ]] || die "no such library: $1"
    local lib
    lib=$(realpath -- "$1")
    [[ $(LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=$lib /bin/true 2>&1) != *"cannot be preloaded"* ]] ||
        die "cannot preload $lib"
    echo "$lib"
}

# closing_total FIELD LOG...: sums one field of the processes' closing statistics.
closing_total() {
    sed -nE "s/^tracegc:.* $1=([0-9]+)\b.*/\1/p" "${@:2}" | awk '{ n += $1 } END { print n + 0 }'
}

# suite_check CHECK NAME: runs `CHECK NAME`, which prints its reason and returns 0 to pass, 77 to
# skip and anything else to fail. It may use the empty directory $scratch/NAME.
suite_check() {
    local said verdict
    mkdir -p "$scratch/$2"
    said=$("$1" "$2" 2>&1 </dev/null)
    case $? in
    0) verdict=ok ;;
    77) verdict=SKIP ;;
    *) verdict=FAIL ;;
    esac
    [[ $verdict == ok && -z ${VERBOSE-} ]] || echo "$verdict $2${said:+: $said}"
    echo "$verdict" >>"$scratch/verdicts"
}

# suite_run CHECK NAME...
suite_run() {
    local name running=0 jobs=${JOBS:-$(nproc)}
    for name in "${@:2}"; do
        ((running++ < jobs)) || wait -n
        suite_check "$1" "$name" &
    done
    wait
}

# Prints the tally, and fails if any check did.
suite_finish() {
    [[ -z $suite_name ]] || printf '%s: ' "$suite_name"
    awk '{ count[$1]++ }
        END {
            printf "%d passed, %d failed, %d skipped\n", count["ok"], count["FAIL"], count["SKIP"]
            exit count["FAIL"] > 0
        }' "$scratch/verdicts"
}

suite_function() (
    cd "$scratch/$1" || exit
    set -eE
    trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
    "check_$1"
)

# suite_functions [NAME...]: a whole suite of the functions check_NAME, by default all of them.
# Each runs in its own empty directory, and fails at its first command that does.
suite_functions() {
    local names=("$@")
    (($#)) || mapfile -t names < <(compgen -A function check_ | sed 's/^check_//')
    suite_run suite_function "${names[@]}"
    suite_finish
}
