#!/usr/bin/env bats
# shellcheck disable=SC2154
# What users ask for keeps its meaning. The hint makes each plan want the fast nodes.

load cluster

hint=--sextant-runtime=0:10

setup_file() {
    start_cluster --nodes fast:2x2,slow:2x2 --gpu slow \
        --set 'PartitionName=left Nodes=slow1' --set 'PartitionName=right Nodes=fast2'
    teach_speeds
}

@test "several CPUs per task" {
    id=$(submit wide --array=0-5 --cpus-per-task=2 "$hint" task 1)
    await 10 is_planned "$id"
    drain
    ran_once wide 6
    equal "$(cut -d' ' -f6 log | sort -u) $(most_at_once wide fast1)" "2 1"
}

@test "memory and --exclusive" {
    submit hungry --array=0-3 --mem=5000 -C fast "$hint" task 1
    submit alone --array=0-3 --exclusive -C fast "$hint" task 1
    drain
    ran_once hungry 4
    ran_once alone 4
    equal "$(most_at_once hungry fast1) $(most_at_once alone fast1)" "1 1"
}

@test "GRES" {
    id=$(submit gpu --array=0-3 --gres=gpu:1 "$hint" task 0.5)
    await 10 is_planned "$id"
    drain
    ran_once gpu 4
    equal "$(nodes_of gpu) $(most_at_once gpu slow1)" "slow1 slow2 1"
}

@test "constraints, --exclude and --prefer" {
    submit constrained --array=0-3 --constraint=slow "$hint" task 0.2
    submit excluding --array=0-3 '--exclude=fast[1-2],slow1' "$hint" task 0.2
    drain
    submit preferring --array=0-1 --prefer=slow "$hint" task 0.2
    drain
    lacks "$(nodes_of constrained) $(nodes_of preferring)" fast
    equal "$(nodes_of excluding)" slow2
    ran_once constrained 4
}

@test "one partition, and the better of two" {
    submit one --array=0-2 --partition=left "$hint" task 0.2
    drain
    submit two --array=0-1 --partition=left,right "$hint" task 1
    drain
    equal "$(nodes_of one), $(nodes_of two)" "slow1, fast2"
}

@test "a %N throttle" {
    id=$(submit throttled --array=0-7%2 "$hint" task 1)
    await 10 is_planned "$id"
    drain
    ran_once throttled 8
    equal "$(most_at_once throttled)" 2
}

@test "--begin" {
    begin=$(($(date +%s) + 9))
    id=$(submit late --array=0-2 "--begin=$(date -d "@$begin" +%FT%T)" "$hint" task 0.2)
    await 10 is_planned "$id"
    drain
    ran_once late 3
    awk -v begin="$begin" '$4 < begin { exit 1 }' log
    equal "$(sacct -nXP -j "$id" -o Eligible | sort -u)" "$(date -d "@$begin" +%FT%T)"
}

@test "--nodelist" {
    id=$(submit listed --array=0-3 --nodelist=slow2 "$hint" task 0.5)
    await 10 is_planned "$id"
    shows "$id" ReqNodes slow2
    drain
    ran_once listed 4
    equal "$(nodes_of listed)" slow2
}

@test "--deadline is not missed on our account" {
    submit urgent --array=0-1 --time=1 --deadline=now+65 task 0.2
    drain
    ran_once urgent 2
}
