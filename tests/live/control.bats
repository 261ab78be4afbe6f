#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2030,SC2031
# Holds, scancel, scontrol update and requeue, on tasks that wait for the plan.

load cluster

setup_file() {
    start_cluster --nodes fast:1x2,slow:1x2 --set 'PartitionName=left Nodes=slow1'
    teach_speeds
}

# Four tasks, of which two run on the fast node and two wait for it.
submit_waiting() {
    id=$(submit "$1" --array=0-3 --sextant-runtime=1:00 task "${2:-4}")
    await 20 shows "$id" Reason SextantPlan
}

@test "a job that is submitted held stays so" {
    id=$(submit held --array=0-2 --hold task 0.2)
    sleep 6
    ran_once held 0
    shows "$id" Reason JobHeldUser
    holds "$(sextant eta --json "$id")" '.remaining_s.p50 == null and .stages[0].blocked == 3'
    scontrol release "$id"
    drain
    ran_once held 3
}

@test "scontrol hold and release" {
    submit_waiting paused
    scontrol hold "$id"
    await 30 has_logged paused 2
    sleep 6
    ran_once paused 2
    shows "$id" Reason JobHeld
    scontrol release "$(squeue -h -r -j "$id" -o %i | paste -sd,)"
    drain
    ran_once paused 4
}

@test "scancel of one task, and of the rest" {
    submit_waiting cut
    scancel "$(squeue -h -r -t PD -j "$id" -o %i | head -n 1)"
    drain
    ran_once cut 3
    submit_waiting dropped 100
    scancel "$id"
    drain
    ran_once dropped 0
}

# In one request, as a change to one task can rightly lead the plan to start the other.
update_waiting() {
    scontrol update "job=${id}_[$(squeue -h -r -t PD -j "$id" -o %K | paste -sd,)]" "$1"
}

@test "scontrol update of the partition" {
    submit_waiting moved 3
    update_waiting partition=left
    drain
    ran_once moved 4
    equal "$(grep -c slow1 log)" 2
}

@test "scontrol update of the start time, to the very second of a lease" {
    submit_waiting deferred 2
    begin=$(($(date +%s) + 5))
    update_waiting "starttime=$(date -d "@$begin" +%FT%T)"
    drain
    ran_once deferred 4
    equal "$(awk -v begin="$begin" '$4 >= begin' log | wc -l)" 2
}

@test "a requeued task runs again, and may go to another node" {
    id=$(submit twice --array=0-0 --sextant-runtime=0:10 task 3)
    submit child "--dependency=afterok:$id" task 0.2
    await 20 shows "$id" NodeList fast1
    scontrol update node=fast1 state=drain reason=test
    scontrol requeue "$id"
    await 20 shows "$id" State PENDING
    scontrol update "job=$id" starttime=now
    drain
    scontrol update node=fast1 state=resume
    ran_once twice 1
    ran_after child twice
    equal "$(nodes_of twice)" slow1
}

@test "a run that starts in the same second as the one that was requeued is the one recorded" {
    report() {
        frame "$(jq -cn --arg state "$1" --argjson ended "$2" '{protocol: 1, type: "reports", reports: [{report: "ending",
            id: 900000, task: -1, name: "again", node: "fast1", type: "t", nodes: 1, cpus: 1, $state,
            start: 1000, "end": $ended, seconds: 0.1}]}')" |
            socat -t 5 - "UNIX:$cluster/run/sextantd.socket" | tr -d '\0'
    }
    contains "$(report REQUEUED 1000.2)" '"stored":1'
    contains "$(report COMPLETED 1016.7)" '"stored":1'
    contains "$(report REQUEUED 1000.2)" '"stored":1'
    equal "$(sqlite3 -cmd '.timeout 5000' "$cluster/state/sextantd/sextant.db" \
        "SELECT state, end FROM runs WHERE name = 'again'")" 'COMPLETED|1016.7'
}
