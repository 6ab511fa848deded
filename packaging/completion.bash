# Completion for twite and twite-mpi. It takes commands and options from their help.

# Whether the word before, $2, is an option that the help, $1, shows with a value.
_twite_takes_value() {
  [[ $2 == -o ]] || { [[ $2 =~ ^--[a-z-]+$ ]] && grep -q -- "^ .* $2 [^ ]" <<<"$1"; }
}

# Whether both files of 'twite image' have been named. $1 is its help.
_twite_has_files() {
  local i files=0
  for ((i = 2; i < COMP_CWORD; i++)); do
    local word=${COMP_WORDS[i]} before=${COMP_WORDS[i - 1]}
    if [[ $before == -o || $before == --output ]] ||
      { [[ $word != -?* ]] && ! _twite_takes_value "$1" "$before"; }; then
      files=$((files + 1))
    fi
  done
  ((files >= 2))
}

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
    elif [[ $before == --norm ]]; then
      choices='backward forward ortho'
    elif _twite_takes_value "$help" "$before"; then
      choices=$(sed -n "s/^ *$before \([a-z0-9]*|[a-z0-9|]*\) .*/\1/p" <<<"$help" | tr '|' ' ')
    elif [[ $command == bench ]]; then
      choices='spectrum fft image mpi offload'
    elif [[ $command == image ]] && _twite_has_files "$help"; then
      choices='gray gaussian sobel gx gy canny harris corners highpass lowpass'
    fi
  fi
  # Where nothing matches, bash offers file names.
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _twite twite twite-mpi
