# Completion for twite and twite-mpi. It takes commands and options from their help.

_twite() {
  local program=${1/#\~/$HOME} word=$2 before=$3 command=${COMP_WORDS[1]} help choices=''
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help 2>/dev/null |
      sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
    help=$("$program" "$command" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      choices=$(sed -n 's/^ \{2,6\}\(-[a-z], \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif [[ $before == --window ]]; then
      choices='rect hann hamming blackman-harris'
    elif [[ $before == --products ]]; then
      choices='i ppqq coherence stokes'
    elif [[ $before =~ ^--[a-z-]+$ ]]; then
      choices=$(sed -n "s/^ *$before \([a-z0-9]*|[a-z0-9|]*\) .*/\1/p" <<<"$help" | tr '|' ' ')
    elif [[ $command == image ]] && ((COMP_CWORD > 3)); then
      choices='gaussian sobel gx gy canny harris corners highpass lowpass'
    fi
  fi
  # Where nothing matches, bash offers file names.
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _twite twite twite-mpi
