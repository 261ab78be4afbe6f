#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
# Kinds as the daemon stores, lists and forgets them, and what it says of a job.

load daemon

# script NAME COMMAND
script() {
    printf '#!/bin/sh\n#SBATCH -J %s\n%s\n' "$1" "$2" >job.sh
}

runs_of() {
    script "$@"
    sextant predict --json job.sh | jq .runs
}

# asking COMMAND...: sends snapshots of $queued until the command, which waits for one, has ended.
asking() {
    "$@" >answer 2>&1 &
    local pid=$!
    until has_ended "$pid"; do
        snapshot "${queued[@]}" >/dev/null
    done
    cat answer
    wait "$pid"
}

@test "the runs that release 24e8915 stored still count for the same jobs" {
    stop_daemon
    rm state/sextant.db*
    sqlite3 state/sextant.db <"$top/tests/cases/database-2.sql"
    # The keys are those that it gave to the scripts below. Each job has one run more than the last.
    count=0
    while read -r name kind family variant; do
        ((++count))
        sqlite3 state/sextant.db "INSERT INTO runs (id, task, start, end, uid, name, kind, family, variant,
            node, type, nodes, cpus, state, seconds, seen) SELECT $count * 100 + value, -1, 1e9 + value,
            1e9 + value + 60, $EUID, '$name', $kind, $family, $variant, 'a1', 'a|2|1000||main', 1, 1,
            'COMPLETED', 60, 4e9 FROM generate_series(1, $count)"
    done <<'END'
aln_brain 1416194165780934335 8657524115484836175 1331625262921428277
aln_liver 793592529619816159 5220713574409501551 754520407238928919
nf-SORT_(a) 8481984079965734239 8481984079965734239 8394586335363996959
submitit 5993610555986337787 2962318284975369529 8149284158574236829
END
    start_daemon
    snapshot >/dev/null
    equal "$(runs_of aln_brain 'apptainer run bwa_3f9a1c07e2.sif "$1"')" 1
    equal "$(runs_of aln_liver 'apptainer run bwa_3f9a1c07e2.sif "$1"')" 2
    equal "$(runs_of 'nf-SORT_(b)' y)" 3
    equal "$(runs_of submitit 'python -m submitit.core._submit logs')" 4
    equal "$(runs_of aln_liver 'bowtie "$1"')" 0
    contains "$(sextant kinds)" aln_liver
}

@test "a user lists and forgets only their own kinds, and a restart brings none back" {
    need_users
    form='"report": "form", "uid": 1, "name": "align", "seen": 4e9'
    call reports "\"reports\": [{$form, \"form\": 6, \"kind\": 5}, {$form, \"form\": 7, \"kind\": 7}]"
    report 1 a1 10
    holds "$(call advice '"resync": true')" '[.forms[].kind] == [5, 7]'
    holds "$("${as_user[@]}" sextant kinds --json)" '[.kinds[] | [.kind, .runs]] == [["align", 10]]'
    holds "$("${as_other_user[@]}" sextant kinds --json)" '.kinds == []'
    run -1 "${as_other_user[@]}" sextant kinds --forget align
    contains "$output" "you have no kind 'align'"
    equal "$("${as_user[@]}" sextant kinds --forget align)" "Forgot 10 runs of align."
    holds "$(call advice)" '[.forms[] | [.kind, .forgotten]] == [[5, true]]'
    queued=("$(job 7 '"hint": 0')")
    for _ in before after; do
        holds "$(asking sextant explain --json 7)" '.evidence == "none"'
        holds "$(asking sextant eta --json 7)" '.stages[0].basis == "none"'
        stop_daemon
        start_daemon
    done
}

@test "explain says why a job is planned or not, to its owner alone, and status agrees" {
    need_users
    report 1 a1 10
    queued=("$(job 7)" "$(job 8 '"manageable": false, "obstacle": 4, "kind": 9')"
        "$(job 9 '"tasks": "", "in_pipeline": false')" "$(job 10 '"state": 2, "dependency": "e8"')")
    holds "$(asking "${as_user[@]}" sextant explain --json 7)" \
        '.kind == "align" and .evidence == "similar" and .runs == 10 and .planned and .reason == null'
    holds "$(asking sextant explain --json 8)" \
        '.evidence == "user" and .inputs == null and (.planned | not) and .reason == "it may take several nodes; add -N 1"'
    contains "$(asking sextant explain 9)" "no, it is a lone job"
    contains "$(asking sextant explain 10)" "waiting for its dependencies"
    holds "$(sextant status --json)" '.pipelines == 1'
    run -1 asking "${as_other_user[@]}" sextant explain 7
    contains "$output" "you have no job 7"
    queued=()
    report 7 a1 10
    holds "$(asking sextant explain --json 7)" '.state == "ended" and .planned'
}

@test "a script's --nodelist and --exclude rule out types" {
    snapshot >/dev/null
    printf '%s\n' 'JobID|JobName|UID|State|ElapsedRaw|NodeList' "1|fit|$EUID|COMPLETED|60|a1" \
        "2|fit|$EUID|COMPLETED|90|b1" | sextant import --sacct -
    while read -r option allowed; do
        script "fit $option" go
        holds "$(sextant advise --json job.sh)" "[.types[] | select(.allowed) | .type[:1]] | sort == $allowed"
    done <<'END'
-Q ["a", "b"]
-wb1 ["b"]
--exclude=b[1-2] ["a"]
END
}
