# Bash completion for tracegc(1). Commands and flags come from the command's own help.
# shellcheck disable=SC2207 # compgen's output is meant to be split

_tracegc() {
    local cur prev words cword i
    _init_completion || return

    for ((i = 2; i < cword; i++)); do
        if [[ ${words[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    local command=${words[1]} offers
    if ((cword == 1)); then
        offers="$("$1" --help | sed -nE 's/^  ([a-z]+) .*/\1/p') --help --version"
    elif [[ $cur == -* ]]; then
        offers=$("$1" "$command" --help 2>/dev/null | sed -nE 's/^  (-., )? *(--[a-z-]+).*/\2/p')
    else
        [[ $command == @(run|check|diff|ps) || $prev == --* ]] || _pids
        _filedir
        return
    fi
    COMPREPLY=($(compgen -W "$offers" -- "$cur"))
}

complete -F _tracegc tracegc
