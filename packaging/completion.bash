# shellcheck shell=bash
# bobbin itself knows its commands and options. Where it offers none, bash offers files.
_bobbin() {
    local offered
    offered=$("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$2")
}
complete -o default -F _bobbin bobbin
