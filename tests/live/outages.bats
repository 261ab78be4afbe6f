#!/usr/bin/env bats
# shellcheck disable=SC2154
# Whatever happens to the rest of the cluster in mid-pipeline, every job runs and is recorded, once.

load cluster
load ../../contrib/lib/processes.sh

setup_file() {
    start_cluster --backup --nodes fast:1x2,slow:1x2 --set PreemptType=preempt/partition_prio \
        --set PreemptMode=REQUEUE --set 'PartitionName=urgent Nodes=fast1 PriorityTier=9' \
        --set SlurmctldTimeout=10 --set-sextant 'history_days = 2'
    teach_speeds
}

# A history that has come back from accounting is coarser, and its plan may hold no task.
is_under_way() {
    is_planned "$b"
}

stop() {
    "$top/contrib/cluster" stop "$1" "$cluster"
}

is_recorded() {
    [[ $(sqlite3 -cmd '.timeout 5000' "$cluster/state/sextantd/sextant.db" \
        "SELECT count(*) FROM runs WHERE name = '$1' AND state = 'COMPLETED'") == 4 ]]
}

# Slurm has a requeued job wait for two minutes.
hurries_on() {
    local job
    for job in $(squeue -h -r -t pending -O JobArrayID:20,RestartCnt | awk '$2 > 0 { print $1 }'); do
        scontrol update "job=$job" StartTime=now || true
    done
    queue_is_empty
}

survives() {
    await 200 hurries_on
    finishes "$1"
    await 90 is_recorded "$1"
}

is_running() {
    [[ $(squeue -h -t running -n "$1") ]]
}

@test "slurmdbd is down" {
    start_pipeline unaccounted
    stop slurmdbd
    survives unaccounted
    restart slurmdbd
}

@test "munged is down" {
    start_pipeline unsigned
    stop munged
    sleep 4
    restart munged
    survives unsigned
}

@test "a node is lost" {
    start_pipeline stranded 4
    await 20 is_running stranded
    sleep 1
    # Its slurmd, and all that runs below each slurmstepd there.
    # shellcheck disable=SC2046
    kill -KILL "$(pid_of slurmd-fast1)" $(for stepd in $(ss -Hxlp | grep -F " $cluster/spool/fast1/" |
        grep -o 'pid=[0-9]*' | cut -d= -f2); do descendants "$stepd"; done)
    scontrol update node=fast1 state=down reason=lost
    await 100 has_logged stranded 1
    restart slurmd-fast1
    survives stranded
}

@test "a task is preempted" {
    start_pipeline preempted 4
    await 20 is_running preempted
    submit urgent --partition=urgent --exclusive task 1
    survives preempted
    ran_once urgent 1
    contains "$(<"$cluster/log/slurmctld.log")" "has been requeued to reclaim"
}

@test "the database is damaged" {
    start_pipeline salvaged
    stop sextantd
    dd if=/dev/zero "of=$cluster/state/sextantd/sextant.db" bs=4096 count=1 conv=notrunc
    restart sextantd
    holds "$(sextant status --json)" '.problems | has("damaged")'
    survives salvaged
    await 90 is_recorded unsigned
}

@test "the database is from a newer release" {
    start_pipeline outdated
    stop sextantd
    version=$(sqlite3 "$cluster/state/sextantd/sextant.db" 'PRAGMA user_version')
    sqlite3 "$cluster/state/sextantd/sextant.db" 'PRAGMA user_version = 99'
    refuses 1 "from a newer release" sextantd
    finishes outdated
    sqlite3 "$cluster/state/sextantd/sextant.db" "PRAGMA user_version = $version"
    restart sextantd
    await 90 is_recorded outdated
}

has_problem() {
    sextant status --json | jq -e ".problems | has(\"$1\")" >/dev/null
}

# A limit on the size of files fails each write as a full disk does, and needs no privilege.
@test "the disk is full" {
    start_pipeline crowded
    prlimit --pid "$(pid_of sextantd)" --fsize=0:unlimited
    finishes crowded
    await 20 has_problem database
    prlimit --pid "$(pid_of sextantd)" --fsize=unlimited
    await 90 is_recorded crowded
}

@test "the backup controller takes over" {
    start_pipeline inherited 12
    # Long enough for Slurm to save its state, with leases in it.
    sleep 6
    kill -KILL "$(pid_of slurmctld)"
    survives inherited
}
