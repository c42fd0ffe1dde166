#compdef shoal
# Completes shoal's command lines in zsh, by asking the program.

_shoal() {
  local -a lines whole open
  lines=("${(@f)$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  if [[ $lines[1] == files ]]; then
    compset -P 1 '--*='
    _files
    return
  fi
  local line word
  for line in $lines[2,-1]; do
    word=${line%%$'\t'*}
    line=${${line//:/\\:}/$'\t'/:}
    if [[ $word == *= ]]; then open+=($line); else whole+=($line); fi
  done
  _describe -t values value whole -- open -S ''
}

# It is either loaded from $fpath or sourced.
if [[ $funcstack[1] == _shoal ]]; then _shoal "$@"; else compdef _shoal shoal; fi
