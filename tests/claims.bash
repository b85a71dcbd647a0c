# Sourced after suite.bash by the suites that run the tracegc command as its users do.
#
# Each claim is a function of that name, after `claim_`. It runs in an empty folder, and fails at the
# first command that does.
# shellcheck disable=SC2154 # suite.bash sets $scratch
unset TRACEGC_OPTIONS LSAN_OPTIONS DEBUGINFOD_URLS NO_COLOR PYTHONMALLOC G_SLICE USE_ZEND_ALLOC
ulimit -c 0

# exits STATUS COMMAND...: leaves the command's output in the files `out` and `err`.
exits() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    ((status == $1)) || { echo "status $status from ${*:2}:" && head -n 20 out err && return 1; }
}

# shows FILE PATTERN...
shows() {
    local pattern
    for pattern in "${@:2}"; do
        grep -qE -- "$pattern" "$1" || { echo "no '$pattern' in:" && head -n 40 "$1" && return 1; }
    done
}

lacks() {
    ! grep -aE -- "$2" "$1"
}

# holds FILE JQ-CONDITION
holds() {
    jq -e "$2" "$1" >/dev/null || { jq -c . "$1" | head -c 1500 && return 1; }
}

# soon COMMAND...: repeats it until it succeeds, for up to half a minute.
soon() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.05
    done
    return 1
}

stop_jobs() {
    local job
    for job in $(jobs -p); do
        kill -KILL "$job" 2>/dev/null || true
    done
}

try() {
    cd "$scratch/$1" || return
    set -eE
    trap 'echo "line $LINENO: $BASH_COMMAND"' ERR
    trap stop_jobs EXIT
    "claim_$1"
}

# run_claims [CLAIM...]: by default, all of them.
run_claims() {
    local claims
    mapfile -t claims < <(compgen -A function claim_ | cut -d_ -f2-)
    (($#)) || set -- "${claims[@]}"
    suite_run try "$@"
    suite_finish
}
