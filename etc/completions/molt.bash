# bash completion for molt. Verbs and options come from molt's help, and names from its status.

# Runs the molt that is being completed, on the supervisor that the line names.
_molt_ask() {
    "${COMP_WORDS[0]/#\~/$HOME}" "$@" "${where[@]}" 2>/dev/null
}

_molt_offer() {
    local word
    while read -r word; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}

_molt_offer_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$1" -- "$current")
}

_molt_help() {
    _molt_ask "${operands[@]:0:1}" --help
}

_molt_offer_operand() {
    local usage
    usage=$(_molt_help | sed -n '1s/.*OPTION\.\.\.] //p')
    case ${#operands[@]}:$usage in
    0:* | 1:*VERB*)
        _molt_offer < <(_molt_ask --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
        ;;
    1:ACTION*) _molt_offer < <(_molt_help | sed -n 's/^  \([a-z]\+\) .*/\1/p') ;;
    1:*APP* | *:APP... | 2:ACTION*)
        _molt_offer < <(_molt_ask status --brief --json | grep -o '{"name":"[^"]*' | cut -d'"' -f4)
        ;;
    2:*SNAPSHOT*)
        _molt_offer < <(_molt_ask status --brief --json "${operands[1]}" |
            grep -o '"snapshots":\[[^]]*' | grep -oE '[0-9a-f]{8,}')
        ;;
    2:*SIGNAL*) _molt_offer < <(compgen -A signal | sed -n 's/^SIG\([A-Z0-9]*\)$/\1/p') ;;
    *FILE* | *X.so*) _molt_offer_paths -f ;;
    esac
}

_molt() {
    local current=${COMP_WORDS[COMP_CWORD]} where=() operands=() option='' word
    COMPREPLY=()
    [[ $current != = ]] || current=''
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == -- ]]; then
            compopt -o bashdefault -o default 2>/dev/null
            return
        elif [[ $word == [=:] ]]; then
            option=${option:-$word} # bash splits a value here, and its rest follows
        elif [[ -n $option ]]; then
            [[ $option != --state-dir ]] || where=(--state-dir "${word/#\~/$HOME}")
            option=''
        elif [[ $word == --system ]]; then
            where=(--system)
        elif [[ $word != -* ]]; then
            operands+=("$word")
        elif _molt_help | grep -qE -- " $word(, --[a-z-]+)? [A-Z]"; then
            option=$word
        fi
    done

    case $option:$current in
    --state-dir:* | --source:*) _molt_offer_paths -d ;;
    --user:*) _molt_offer < <(compgen -u) ;;
    :-*) _molt_offer < <(_molt_help | sed -En 's/^  (-.,|   ) (--[a-z-]+).*/\2/p') ;;
    :*) _molt_offer_operand ;;
    esac
}

complete -F _molt molt
