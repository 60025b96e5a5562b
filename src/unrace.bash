# shellcheck shell=bash
# Bash completion for unrace. Subcommands, options and their values come from its own help.

_unrace()
{
    local word=$2 previous=$3 subcommand='' help words
    [[ $word != = ]] || word=''
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    ((COMP_CWORD == 1)) || [[ ! ${COMP_WORDS[1]} =~ ^[a-z]+$ ]] || subcommand=${COMP_WORDS[1]}
    help=$("$1" help "$subcommand" 2>/dev/null)

    if [[ $word == -* ]]; then
        words=$(sed -nE 's/^  (-.,|   ) (-[a-z-]+).*/\2/p' <<<"$help")
    elif [[ $previous =~ ^--[a-z-]+$ && $help =~ ${previous}[=\ ]([a-z]+([|,][a-z]+)+) ]]; then
        words=${BASH_REMATCH[1]//[|,]/ }
    elif ((COMP_CWORD == 1)); then
        words=$(sed -nE 's/^ +unrace ([a-z]+)\b.*/\1/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
}

# Where nothing above fits, bash completes file names.
complete -o default -F _unrace unrace
