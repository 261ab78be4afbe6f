#!/usr/bin/env bats
# shellcheck disable=SC2154
# Priority, age, backfill and limits hold, with multifactor priority and enforced limits.

load cluster

setup_file() {
    start_cluster --nodes fast:1x2,slow:1x2 --set AccountingStorageEnforce=associations,limits
    sacctmgr -i add user daemon account=test
    teach_speeds
}

job_time() {
    date -d "$(scontrol show job "$1" | grep -o "$2=[^ ]*" | head -n 1 | cut -d= -f2)" +%s
}

@test "a task gains age while it waits for the plan, and is eligible from its submission" {
    id=$(submit aging --array=0-3 --sextant-runtime=1:00 task 10)
    await 20 shows "$id" Reason SextantPlan
    sleep 5
    task=$(squeue -h -r -j "$id" -O ArrayTaskID,Reason | awk '/SextantPlan/ { print $1; exit }')
    submitted=$(job_time "${id}_${task:-3}" SubmitTime)
    (($(job_time "${id}_${task:-3}" AccrueTime) - submitted <= 2))
    drain
    for eligible in $(sacct -nXP -j "$id" -o Eligible); do
        (($(date -d "$eligible" +%s) - submitted <= 2))
    done
}

@test "a dependent task gains no age before its parent has ended" {
    a=$(submit parent task 8)
    b=$(submit child --array=0-1 "--dependency=afterok:$a" task 1)
    await 10 is_planned "$b"
    sleep 2
    contains "$(scontrol show job "$b")" AccrueTime=Unknown
}

@test "a wide task keeps its backfill reservation against smaller, later jobs" {
    submit short --sextant=off -w fast1 --time=1 task 8
    await 10 shows "$(squeue -h -n short -o %i)" State RUNNING
    id=$(submit wide --array=0-1 --cpus-per-task=2 -C fast --sextant-runtime=0:02 task 1)
    await 10 is_planned "$id"
    for _ in 1 2 3; do
        submit small --sextant=off -w fast1 --time=5 --nice=100 task 1
    done
    await 7 shows "$id" SchedNodes fast1
    drain
    ran_after small wide
}

@test "a job of higher priority goes first" {
    need_root
    id=$(submit low --array=0-7 -C fast --sextant-runtime=0:03 task 3)
    await 20 shows "$id" State RUNNING
    other=$(as_other_user sbatch --parsable -o /dev/null -J high -C fast task 1)
    scontrol update "job=$other" priority=1000000
    drain
    (($(sort -k4,4n log | grep -n '^high' | cut -d: -f1) <= 4))
}

@test "a job of lower priority does not slip in between a pipeline's tasks" {
    need_root
    id=$(submit early --array=0-5 -C fast --sextant-runtime=0:03 task 3)
    await 20 shows "$id" State RUNNING
    as_other_user sbatch -o /dev/null -J later -C fast --time=5 --nice=100 task 1
    drain
    equal "$(sort -k4,4n log | tail -n 1 | cut -d' ' -f1)" later
}

@test "MaxJobs holds, and does not stall the pipeline" {
    sacctmgr -i modify user "$(id -un)" set MaxJobs=1
    sleep 1
    submit limited --array=0-4 --sextant-runtime=0:02 task 0.5
    drain
    sacctmgr -i modify user "$(id -un)" set MaxJobs=-1
    ran_once limited 5
    equal "$(most_at_once limited)" 1
}

@test "a job with several qualities of service is left to Slurm" {
    [[ ! $(sbatch -V) =~ \ (2[23]\.|24\.05) ]] || skip "Slurm takes several since 24.11"
    sacctmgr -i add qos second
    sacctmgr -i modify user "$(id -un)" set qos+=second
    sleep 1
    submit either --qos=normal,second --array=0-3 --sextant-runtime=1:00 task 2
    drain
    ran_once either 4
    equal "$(nodes_of either)" "fast1 slow1"
}
