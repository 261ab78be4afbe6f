#!/usr/bin/env bats
# shellcheck disable=SC2154
# Whatever happens to Sextant in mid-pipeline, every job runs, once.

load cluster

setup_file() {
    start_cluster --nodes fast:1x2,slow:1x2
    teach_speeds
}

pid_of() {
    cat "$cluster/run/$1.pid"
}

restart() {
    "$top/contrib/cluster" stop "$1" "$cluster"
    "$top/contrib/cluster" start "$1" "$cluster"
}

plugin_reports() {
    sextant status --json | jq -e '.last_snapshot_s != null and .last_snapshot_s < 1' >/dev/null
}

# Returns once a task is held for the plan. Each test's jobs are a kind of their own.
start_pipeline() {
    await 20 plugin_reports
    a=$(submit "$1" --array=0-3 --sextant-runtime=1:00 task "${2:-3}")
    submit child --array=0-2 "--dependency=afterok:$a" --sextant-runtime=0:01 task 0.2
    await 20 shows "$a" Reason SextantPlan
}

finishes() {
    drain
    ran_once "$1" 4
    ran_once child 3
    ran_after child "$1"
}

has_runs() {
    [[ $(sextant status --json | jq .runs) == "$1" ]]
}

@test "the daemon is killed, and catches up when it is back" {
    runs=$(sextant status --json | jq .runs)
    start_pipeline killed
    kill -KILL "$(pid_of sextantd)"
    finishes killed
    submit meanwhile --array=0-1 task 0.2
    drain
    restart sextantd
    await 20 has_runs $((runs + 9))
}

@test "the daemon is frozen" {
    runs=$(sextant status --json | jq .runs)
    start_pipeline frozen
    kill -STOP "$(pid_of sextantd)"
    finishes frozen
    kill -CONT "$(pid_of sextantd)"
    await 20 has_runs $((runs + 7))
}

@test "slurmctld is reconfigured" {
    start_pipeline reconfigured
    scontrol reconfigure
    finishes reconfigured
}

@test "slurmctld is restarted" {
    start_pipeline restarted
    restart slurmctld
    finishes restarted
}

@test "slurmctld is killed, and comes back without the plugins" {
    start_pipeline removed 12
    # Long enough for Slurm to save its state, with leases in it.
    sleep 6
    kill -KILL "$(pid_of slurmctld)"
    sed -i '/^# Sextant/,$d' "$cluster/slurm.conf"
    : >"$cluster/plugstack.conf"
    restart slurmctld
    finishes removed
}
