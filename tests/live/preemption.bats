#!/usr/bin/env bats
# shellcheck disable=SC2154
# Sextant preempts no job, and wakes no node, that stock Slurm would not have.

load cluster

setup_file() {
    start_cluster --nodes fast:1x2,slow:2x2 --set PreemptType=preempt/partition_prio --set PreemptMode=CANCEL \
        --set 'PartitionName=urgent Nodes=ALL PriorityTier=9' --set SuspendProgram=/bin/true \
        --set ResumeProgram=/bin/true --set SuspendTime=3000 --set SuspendTimeout=1 --set ResumeTimeout=300
    teach_speeds
}

# spares OPTION: a preemptible job has one fast CPU, and three tasks that may preempt it arrive.
spares() {
    victim=$(submit victim --nodelist=fast1 task 300)
    await 10 runs_on "$victim" fast
    id=$(submit preemptor --array=1-3 --sextant-runtime=1:00 "$1" task 1)
    await 30 has_logged preemptor 3
    runs_on "$victim" fast
}

@test "a job that may preempt by its partition preempts nobody while CPUs are idle" {
    spares --partition=urgent
}

@test "a job that may not preempt is still planned" {
    parent=$(submit parent -C fast --sextant-runtime=1:00 task 300)
    preemptor=$(submit urgent --array=1-4 --partition=urgent "--dependency=afterok:$parent" task 1)
    id=$(submit planned --array=1-4 "--dependency=afterok:$parent" --sextant-runtime=0:40 task 1)
    await 20 is_planned "$id"
    run -1 is_planned "$preemptor"
}

@test "the same by QOS" {
    sed -i s/partition_prio/qos/ "$SLURM_CONF"
    restart slurmctld
    sacctmgr -i add qos urgent set Preempt=normal
    sacctmgr -i modify user "$(id -un)" set qos+=urgent
    await 30 is_acting
    spares --qos=urgent
}

is_powered_down() {
    [[ $(sinfo -h -N -p main -n fast1 -o %t) == 'idle~' ]]
}

@test "a fast node that is powered down stays so while slow ones are idle" {
    "$top/contrib/cluster" stop slurmd-fast1 "$cluster"
    scontrol update node=fast1 state=power_down
    await 60 is_powered_down
    await 20 runs_on "$(submit awake --array=1-3 --begin=now+3 --sextant-runtime=30:00 --time=100 task 300)" slow slow slow
    is_powered_down
}
