#!/usr/bin/env bats
# shellcheck disable=SC2154
# A diagnosis, or imported accounting, changes the next run.

load cluster

setup_file() {
    start_cluster --nodes node:4x1
}

is_diagnosed() {
    [[ $(sextant eta --json "$1" | jq -r '.stages[0].skew_cause') != null ]]
}

query() {
    sqlite3 "$cluster/state/sextantd/sextant.db" "$1"
}

@test "on the next run, heavy tasks start early and the slow node gets less work" {
    # node4 takes 2.5 times as long, and tasks 16 and 17 four times. Shorter tasks would not do, as
    # accounting has whole seconds, and on a busy machine 2 s often count as 3.
    cat >skewed <<'END'
#!/bin/bash
tenths=30
[[ $SLURMD_NODENAME != node4 ]] || tenths=75
[[ $SLURM_ARRAY_TASK_ID != 1[67] ]] || tenths=$((4 * tenths))
exec ./task "${tenths}e-1"
END
    chmod +x skewed
    first=$(submit skewed --array=0-23 --sextant=advise skewed)
    drain
    await 30 is_diagnosed "$first"
    holds "$(sextant eta --json "$first")" '.stages[0] | .skew_cause == "both" and .score > 0'
    holds "$(sextant skew --json "$first")" '.arrays[0] | .slow_nodes == ["node4"] and .heavy_tasks == [16, 17]'
    before=$(awk '$3 == "node4" { sum += $5 - $4 } END { print sum }' log)
    : >log
    submit skewed --array=0-23 skewed
    drain
    ran_once skewed 24
    # By index they would be the 17th and 18th. A plan may start one of them after some short tasks,
    # where that costs nothing.
    sort -k4,4n log | head -n 13 | grep -E '^skewed 1[67] node[123]' >early
    equal "$(wc -l <early)" 2
    holds "[$before, $(awk '$3 == "node4" { sum += $5 - $4 } END { print sum + 0 }' log)]" '.[1] < .[0] - 1'
}

# node1_is_cleared NAME TASKS OPTION...: runs an array on three nodes in turn. Its run times make node1
# look slow, but the daemon knows better.
node1_is_cleared() {
    id=$(submit "$1" "--array=0-$(($2 - 1))" --hold --sextant=advise "${@:3}")
    for ((index = 0; index < $2; index++)); do
        scontrol update "job=${id}_$index" "ReqNodeList=node$((1 + index % 3))"
    done
    scontrol release "$id"
    drain
    await 30 is_diagnosed "$id"
    holds "$(sextant skew --json "$id")" '.arrays[0].slow_nodes == ["node1"]'
    holds "$(query "SELECT max(node_effect) FROM runs WHERE id = $id")" '. < 0.3'
}

@test "a node is not slow for having had the only tasks with work to do" {
    printf '%s\n' '#!/bin/bash' '((SLURM_ARRAY_TASK_ID % 3)) || exec ./task 6' >resumed
    chmod +x resumed
    node1_is_cleared resumed 9 resumed
}

@test "nor for having had the large inputs" {
    for index in {0..8}; do
        truncate -s $((index % 3 ? 3000 : 10000)) "in.$index"
    done
    node1_is_cleared sized 9 --sextant-input=in.%a task in
}

@test "imported accounting times a first run, and importing twice changes nothing" {
    echo 'JobID|JobName|User|State|Start|Elapsed|AllocCPUS|NodeList' >dump
    for index in {0..9}; do
        echo "9000_$index|nightly_2024-01-05|$(id -un)|COMPLETED|2024-01-05T01:00:00|01:00:00|1|node$((1 + index % 3))"
    done >>dump
    echo '9001|x|no-such-user|COMPLETED|2024-01-05T01:00:00|01:00:00|1|node1' >>dump
    runs=$(sextant status --json | jq .runs)
    holds "$(sextant import --json --sacct dump)" '.imported == 10 and .without_user == 1'
    holds "$(sextant import --json --sacct dump)" '.imported == 0 and .known == 10'
    holds "$(sextant import --json)" '.imported == 0 and .known > 0'
    holds "$(sextant replay --json -a -S now-90days)" '.counted > 0 and .without.wait == 0'
    holds "$(sextant status --json)" ".runs == $runs + 10"
    id=$(submit nightly_2026-12-25 --array=0-1 --time=300 task 100)
    holds "$(sextant eta --json "$id")" '.remaining_s.p50 > 3000 and .remaining_s.p50 < 5000'
}

# import_runs FIRST_ID MONTH ELAPSED
import_runs() {
    echo 'JobID|JobName|User|State|Start|Elapsed|AllocCPUS|NodeList' >dump
    for day in {1..6}; do
        echo "$(($1 + day))|weekly|$(id -un)|COMPLETED|2024-$2-0${day}T01:00:00|$3|1|node1"
    done >>dump
    holds "$(sextant import --json --sacct dump)" '.imported == 6'
}

@test "an import of older runs does not displace newer ones, nor outlast them" {
    import_runs 9100 06 00:50:00
    import_runs 9200 01 00:10:00
    id=$(submit weekly --time=300 --exclude=node4 task 100)
    holds "$(sextant eta --json "$id")" '.remaining_s.p50 > 2500 and .remaining_s.p50 < 3500'
    restart sextantd
    await 30 plugin_reports
    holds "$(sextant eta --json "$id")" '.remaining_s.p50 > 2500 and .remaining_s.p50 < 3500'
    equal "$(query "SELECT max(iif(seconds = 600, seen, NULL)) <= min(iif(seconds = 3000, seen, NULL))
        FROM runs WHERE name = 'weekly'")" 1
}

@test "only an admin may import" {
    need_root
    cp "$prefix/bin/sextant" .
    echo JobID >dump
    refuses 1 "only root" as_other_user ./sextant import --sacct dump
}
