# Completes shoal's command lines in fish, by asking the program.

function __shoal_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    set -e words[1]
    $program __complete $words "$current" 2>/dev/null
end

complete --command shoal --erase
complete --command shoal --no-files --arguments '(__shoal_complete)[2..]'
complete --command shoal --force-files --condition 'test "$(__shoal_complete)" = files'
