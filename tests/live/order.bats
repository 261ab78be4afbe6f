#!/usr/bin/env bats
# shellcheck disable=SC2154
# An order that the user meant holds, and the tasks that a limit lets run get the best nodes.

load cluster

setup_file() {
    start_cluster --nodes fast:1x2,slow:2x2 --gpu slow:3 --set AccountingStorageEnforce=associations,limits \
        --set DefMemPerCPU=0 --set DefMemPerGPU=500 --set 'PartitionName=main2 Nodes=ALL DefMemPerCPU=1000 Default=YES' \
        --set 'PartitionName=gpu Nodes=slow1' --set PriorityWeightPartition=1000
    teach_speeds
}

# The later a step, the longer: a free plan would run them backwards.
steps() {
    for index in 1 2 3 4; do
        truncate -s $((300 * index)) "in.$index"
    done
    submit "$1" --array=1-4 --sextant-runtime=0:03 --sextant-input=in.%a "${@:2}" task in
    drain
}

order_of() {
    sort -k4,4n log | awk -v name="$1" '$1 == name { print $2 }' | xargs
}

@test "the tasks of a %1 array run in index order" {
    steps throttled --array=1-4%1
    equal "$(order_of throttled) $(nodes_of throttled)" "1 2 3 4 fast1"
}

@test "so do tasks that each fill their only node" {
    steps filling --constraint=fast --exclusive
    equal "$(order_of filling)" "1 2 3 4"
}

@test "and tasks under a limit of one job" {
    sacctmgr -i modify qos normal set MaxJobsPerUser=1
    sleep 1
    steps single
    sacctmgr -i modify qos normal set MaxJobsPerUser=-1
    equal "$(order_of single)" "1 2 3 4"
}

@test "under a limit of two jobs or two CPUs, every task gets the fast node" {
    scontrol update node=slow1 weight=1
    for limit in MaxJobsPerUser=2 MaxTRESPerUser=cpu=2; do
        sacctmgr -i modify qos normal set "$limit"
        sleep 1
        : >log
        submit pair --array=1-12 --sextant-runtime=0:04 task 1
        drain
        sacctmgr -i modify qos normal set "${limit%=*}=-1"
        ran_once pair 12
        equal "$(nodes_of pair)" fast1
    done
    scontrol update node=slow1 weight=401
}

@test "a task whose priority is raised, or that is put on top, goes next" {
    for way in raise top; do
        : >log
        id=$(submit "$way" --array=1-8 -C fast --sextant-runtime=0:04 task 4)
        await 20 runs_on "$id" fast fast
        # The plan may begin with any of the tasks.
        index=$(squeue -h -r -j "$id" -t pending -o %K | sort -n | tail -n 1)
        scontrol update "job=${id}_$index" comment=chosen # gives it a record of its own
        if [[ $way == top ]]; then
            scontrol top "${id}_$index"
        else
            scontrol update "job=${id}_$index" priority=1000000
        fi
        await 30 has_logged "$way" 4
        contains "$(order_of "$way" | cut -d' ' -f1-4)" "$index"
        scancel "$id"
        drain
    done
}

@test "tasks that get their memory by the GPU share a node" {
    id=$(eager sharing 2 --partition=gpu --gres=gpu:1)
    await 10 runs_on "$id" slow slow
}
