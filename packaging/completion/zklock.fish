# Completion for zklock. The options come from its --help, so they are always those of the installed version.

function __zklock_complete
    set -l words (commandline -opc)
    set -l commands leader status check evict acquire release history forget doctor
    if set -l mark (contains -i -- -- $words)
        set -e words[1..$mark]
        complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
        return
    end
    set -l chosen (string match -r -- '^(?:'(string join '|' $commands)')$' $words)
    set -l option $words[-1]
    set -l word (commandline -ct)
    set -l prefix ''
    if string match -qr -- '^--[^=]+=' $word
        set option (string split -m 1 -f 1 = -- $word)
        set word (string split -m 1 -f 2 = -- $word)
        set prefix $option=
    end
    set -l candidates
    set -q chosen[1]; or set candidates $commands
    for line in (zklock $chosen[1] --help | string match -re -- '^ +-')
        set -l names (string sub -l 34 -- $line | string replace -a , '' | string split -n ' ')
        if contains -- $option $names; and not string match -q -- '-*' $names[-1]
            switch $names[-1]
                case NAME
                    zklock status --names --connect-timeout 1 2>/dev/null
                case STYLE
                    printf '%s\n' curator curator-rw curator-latch kazoo
                case PERIOD
                    printf '%s\n' 15m 1h 1d 2w week month
                case FILE
                    __fish_complete_path $word
                case '*|*'
                    string split '|' $names[-1] | string match -v D
            end | string replace -r -- '^' $prefix
            return
        end
        set -a candidates (string match -- '-*' $names)\t(string sub -s 36 -- $line)
    end
    printf '%s\n' $candidates
end

complete -c zklock -f -a '(__zklock_complete)'
