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

@test "on the next run, heavy tasks start first and the slow node gets less work" {
    # node4 takes 2.5 times as long, and tasks 16 and 17 four times.
    cat >skewed <<'END'
#!/bin/bash
tenths=20
[[ $SLURMD_NODENAME != node4 ]] || tenths=50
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
    sort -k4,4n log | head -n 4 | grep -E '^skewed 1[67] node[123]' >early
    equal "$(wc -l <early)" 2
    holds "[$before, $(awk '$3 == "node4" { sum += $5 - $4 } END { print sum + 0 }' log)]" '.[1] < .[0] - 1'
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
    holds "$(sextant status --json)" ".runs == $runs + 10"
    id=$(submit nightly_2026-12-25 --array=0-1 --time=300 task 100)
    holds "$(sextant eta --json "$id")" '.remaining_s.p50 > 3000 and .remaining_s.p50 < 5000'
}

@test "only an admin may import" {
    need_root
    cp "$prefix/bin/sextant" .
    echo JobID >dump
    refuses 1 "only root" as_other_user ./sextant import --sacct dump
}
