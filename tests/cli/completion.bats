#!/usr/bin/env bats
# shellcheck disable=SC2154

load ../common

@test "the shell completes commands, options and their values" {
    # shellcheck source=etc/completion/sextant
    . "$top/etc/completion/sextant"
    completed() {
        COMP_WORDS=(sextant "$@") COMP_CWORD=$#
        _sextant sextant "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    equal "$(completed pa)" "partition pause"
    equal "$(completed balance --re)" "--resume --retries"
    equal "$(completed replay --pre)" --predictions
    equal "$(completed balance --policy = f)" feedback
}
