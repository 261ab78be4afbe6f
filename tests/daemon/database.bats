#!/usr/bin/env bats
# shellcheck disable=SC2154
# What the daemon makes of a database that is old or damaged.

load daemon

is_repaired() {
    grep -q 'the damaged file is kept' log
}

@test "damage that shows only while it serves is repaired, and no run is lost" {
    holds "$(report 1 a1 10)" '.stored == 10'
    stop_daemon
    page=$(sqlite3 state/sextant.db "SELECT rootpage FROM sqlite_master WHERE name = 'gains'")
    dd if=/dev/zero of=state/sextant.db bs=4096 seek=$((page - 1)) count=1 conv=notrunc
    start_daemon
    # This adds up the gains.
    call status >/dev/null
    await is_repaired
    holds "$(report 2 b1 40)" '.stored == 10'
    holds "$(call status)" '.runs == 20 and (.problems | has("damaged")) and .gains.steered.pipelines == 0'
    is_planning
}

@test "the pipelines of earlier releases' databases are still known" {
    while read -r version job runs finished; do
        stop_daemon
        rm state/sextant.db*
        sqlite3 state/sextant.db <"$top/tests/cases/database-$version.sql"
        start_daemon
        holds "$(call status)" ".runs == $runs"
        snapshot >/dev/null
        holds "$(call gantt "\"job\": $job")" ".ended and (.planned | length) == 1 and (.actual | length) == $finished"
    done <<'END'
1 7 2 2
2 2 6 4
END
}
