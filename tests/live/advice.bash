# shellcheck shell=bash disable=SC2154
# Helpers for the tests of advice.

load cluster

# advice_on OPTION... SCRIPT: prints the advice for a job, and fails if Slurm would refuse it.
advice_on() {
    local said
    said=$(SEXTANT_ADVICE=always sbatch --test-only "$@" 2>&1) || fail "$said" || return
    sed -n 's/^sbatch: sextant: //p' <<<"$said"
}

# is_told TEXT OPTION... SCRIPT
is_told() {
    [[ $(advice_on "${@:2}") == *"$1"* ]]
}

database() {
    sqlite3 -cmd '.timeout 5000' "$cluster/state/sextantd/sextant.db" "$@"
}

has_ended() {
    [[ $(database "SELECT count(*) > 0 FROM runs WHERE id = $1") == 1 ]]
}

# run_once OPTION... SCRIPT: runs a job to its end, and prints its id.
run_once() {
    local id
    id=$(sbatch --parsable --output=/dev/null "$@")
    drain
    await 30 has_ended "$id"
    echo "$id"
}

# repeat ID STATE SECONDS MEBIBYTES [NODE]: tells the daemon of another submission of the job's very
# work, which ended after the others that were told of. NODE is the one that the job had by default.
repeat() {
    local id start
    id=$(database 'SELECT max(900000, max(id) + 1) FROM runs')
    start=$((EPOCHSECONDS - 10000000 + (id - 900000) * 20000))
    database "INSERT INTO usage (id, task, uid, node, start, seconds, peak_bytes, seen)
        SELECT $id, task, uid, node, $start, $3, $4 * 1048576, seen FROM runs WHERE id = $1"
    frame "$(database "SELECT json_object('protocol', 1, 'type', 'reports', 'reports', json_group_array(
        json_object('report', 'ending', 'id', $id, 'task', task, 'uid', uid, 'name', name, 'kind', kind,
        'family', family, 'variant', variant, 'work', work, 'node', coalesce(nullif('${5:-}', ''), node), 'nodes', nodes, 'cpus', cpus,
        'type', coalesce((SELECT type FROM runs WHERE node = '${5:-}'), type),
        'state', '$2', 'start', $start, 'end', $start + $3, 'seconds', $3))) FROM runs WHERE id = $1")" |
        socat -t 5 - "UNIX:$cluster/run/sextantd.socket" | grep -qa '"stored"'
}

# teach OPTION... SCRIPT: a job that leaves at once gets a history of 3 runs, of 40 s and 60 MiB.
teach() {
    taught=$(run_once "$@")
    for _ in 1 2 3; do
        repeat "$taught" COMPLETED 40 60
    done
    # Until the plugin knows of all three, it may suggest a trial, but no lower limit.
    await 30 is_told "--time=" --time=600 "$@"
}
