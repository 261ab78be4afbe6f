#!/usr/bin/env bats
# shellcheck disable=SC2154
# Behind a job that cannot start, only backfill starts anything. Here it runs so seldom that the
# tests never see it: every start behind such a job is the plugin's.

load cluster

setup_file() {
    start_cluster --untuned --nodes fast:1x2,slow:2x2 --set SchedulerParameters=bf_interval=3000
    teach_speeds
}

# block MINUTES: a job that needs every node waits for one that has that limit.
block() {
    running=$(submit running --nodelist=slow2 --exclusive "--time=$1" task 300)
    await 20 runs_on "$running" slow
    wide=$(submit wide --nodes=3 --exclusive task 0.1)
    await 20 shows "$wide" Reason Resources
}

@test "tasks that end before the blocked job can start follow their plan" {
    block 60
    a=$(submit planned --array=1-4 --sextant-runtime=0:10 task 2)
    submit child --array=1-2 "--dependency=afterok:$a" --sextant-runtime=0:05 task 1
    await 60 has_logged child 2
    ran_once planned 4
    equal "$(nodes_of planned) $(nodes_of child)" "fast1 fast1"
    scancel "$running"
    await 30 has_logged wide 1
}

@test "tasks that could delay it do not start" {
    block 5
    id=$(submit long --array=1-4 --time=6 --sextant-runtime=0:10 task 2)
    await 10 is_planned "$id"
    sleep 4
    runs_on "$id"
    ran_once long 0
}

@test "nor where Slurm cannot say when the job ahead starts" {
    scontrol create partition=empty
    for options in '--nodelist=slow2' '--partition=main,empty'; do
        running=$(submit running --nodelist=slow2 --exclusive task 300)
        await 20 runs_on "$running" slow
        await 20 shows "$(submit wide --nodes=3 --exclusive "$options" task 0.1)" Reason Resources
        id=$(submit long --array=1-2 --time=60 --sextant-runtime=0:10 task 2)
        sleep 4
        ran_once long 0
        runs_on "$id"
        scancel --user="$(id -un)"
        drain
    done
}

@test "nor do tasks that would take the room of a small job ahead" {
    block 60
    small=$(submit small --constraint=fast --exclusive task 300)
    await 20 shows "$small" Reason Priority
    id=$(submit later --array=1-2 --constraint=fast --sextant-runtime=0:10 task 300)
    sleep 4
    runs_on "$id"
}
