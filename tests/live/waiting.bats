#!/usr/bin/env bats
# shellcheck disable=SC2154
# A task waits beside an idle node only while that puts nothing at risk.

load cluster

setup_file() {
    start_cluster --nodes fast:1x2,slow:2x2
    teach_speeds
}

submit_waiting() {
    id=$(eager "$1" 4)
    await 20 shows "$id" Reason SextantPlan
    await 20 runs_on "$id" fast fast
}

start_of() {
    date -d "$(squeue -h --start -j "$1" -o %S | head -n 1)" +%s
}

starts_later_than() {
    (($(start_of "$1" 2>/dev/null || echo 0) > $(date +%s) + $2))
}

@test "a job of lower priority does not get the nodes that waiting tasks have passed over" {
    need_root
    submit_waiting first
    other=$(other_job --array=1-4 --nice=1000 --sextant=off)
    await 10 runs_on "$id" fast fast slow slow
    await 10 runs_on "$other" slow slow
}

@test "nor does one that is released" {
    need_root
    submit_waiting earlier
    other=$(other_job --array=1-4 --nice=1000 --sextant=off --hold)
    sleep 1
    runs_on "$id" fast fast
    as_other_user scontrol release "$other"
    await 10 runs_on "$id" fast fast slow slow
}

@test "another user cannot end a wait by trying to change the job" {
    need_root
    submit_waiting guarded
    task=$(squeue -h -r -t pending -j "$id" -o %i | head -n 1)
    for _ in {1..20}; do
        run ! as_other_user scontrol update "job=$task" comment=x
    done
    sleep 2
    runs_on "$id" fast fast
}

@test "squeue --start shows the plan's time for a waiting task, and none for a dependent job" {
    submit_waiting shown
    child=$(submit child --array=1-2 "--dependency=afterok:$id" --sextant-runtime=0:01 task 1)
    equal "$(squeue -h --start -j "$child" -o %S)" N/A
    await 10 is_planned "$child"
    equal "$(squeue -h --start -j "$child" -o %S)" N/A
    await 5 starts_later_than "$(squeue -h -r -j "$id" -O JobArrayID,Reason | awk '/SextantPlan/ { print $1 }')" 8
}

@test "a wait ends when the tasks that it waits for are late" {
    id=$(submit late --array=1-4 --sextant-runtime=0:08 task 300)
    await 20 shows "$id" Reason SextantPlan
    await 20 runs_on "$id" fast fast slow slow
}

@test "no task waits for a node that a queue ahead will take" {
    need_root
    for _ in {1..5}; do
        other_job --ntasks=2 --constraint=fast --time=1
    done
    await 15 runs_on "$(eager behind 2)" slow slow
}

@test "nor for another's job that has no limit, or that should have ended by its history" {
    need_root
    for limit in UNLIMITED 5; do
        other=$(other_job --nodelist=fast1 --exclusive "--time=$limit" --sextant-runtime=0:02)
        await 10 runs_on "$other" fast
        id=$(eager beside 2)
        await 10 runs_on "$id" slow slow
        scancel "$id" "$other"
        drain
    done
}

@test "nor when maintenance would close the idle nodes" {
    scontrol create reservation=soon starttime=now+330 duration=5 nodes=ALL users=root flags=maint
    id=$(eager early 4)
    await 15 runs_on "$id" fast fast slow slow || failed=1
    scontrol delete reservation=soon
    [[ ! ${failed:-} ]]
}

@test "nor when a wide job's reservation would" {
    need_root
    await 10 runs_on "$(other_job --nodelist=slow2 --exclusive --time=6)" slow
    other_job --nodes=3 --exclusive --time=5
    await 15 runs_on "$(eager before 4 --time=5:00 --sextant-runtime=1:20)" fast fast slow slow
}

@test "several users' tasks do not all wait for the fast node" {
    need_root
    id=$(eager mine 4)
    other=$(as_other_user sbatch --parsable -o /dev/null --array=1-4 --sextant-runtime=0:40 task 300)
    await 15 runs_on "$id" fast fast slow slow
    await 15 runs_on "$other" slow slow
}

@test "a suspended job's CPUs are free" {
    need_root
    other=$(other_job --nodelist=fast1 --cpus-per-task=2 --time=60)
    await 10 runs_on "$other" fast
    await 10 scontrol suspend "$other"
    await 15 runs_on "$(eager instead 2)" fast fast
}
