function __aglet_candidates
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l current (commandline --current-token)
    $words[1] complete $words[2..] "$current" 2>/dev/null
end
complete --command aglet --arguments '(__aglet_candidates)'
