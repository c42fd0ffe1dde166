# Completes shoal's command lines in bash, by asking the program.

_shoal() {
  # Bash splits words at = and : too, so those that no space parts are joined again.
  local rest=${COMP_LINE:0:COMP_POINT} words=() last=-1 piece
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if ((last < 0)) || [[ $rest == [[:space:]]* ]]; then
      rest=${rest#"${rest%%[![:space:]]*}"}
      words[++last]=
    fi
    words[last]+=${rest:0:${#piece}}
    rest=${rest:${#piece}}
  done

  COMPREPLY=()
  local kind=files word kept=${words[last]%"$2"}
  if [[ $3 != *[\<\>] ]]; then
    {
      read -r kind
      while IFS=$'\t' read -r word _; do COMPREPLY+=("${word#"$kept"}"); done
    } < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  fi
  if [[ $kind == files ]]; then
    compopt -o default
  elif [[ ${COMPREPLY[0]-} == *= ]]; then
    compopt -o nospace
  fi
}

complete -F _shoal shoal
