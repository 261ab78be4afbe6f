#!/usr/bin/env bats
# shellcheck disable=SC2154
# Each kind of dependency keeps its meaning.

load cluster

setup_file() {
    start_cluster --nodes fast:2x2,slow:1x2
    teach_speeds
}

@test "afterok waits for the whole array" {
    a=$(submit a --array=0-7 task 1)
    b=$(submit b --array=0-3 "--dependency=afterok:$a" task 0.2)
    submit c "--dependency=afterok:$b" task 0.2
    await 10 is_planned "$b"
    drain
    ran_once a 8
    ran_once b 4
    ran_once c 1
    ran_after b a
    ran_after c b
}

@test "after a failure, afterany and afternotok run, and afterok does not" {
    a=$(submit a --array=0-2 task 1 3)
    ok=$(submit ok --array=0-1 "--dependency=afterok:$a" task 0.2)
    submit any --array=0-1 "--dependency=afterany:$a" task 0.2
    submit notok --array=0-1 "--dependency=afternotok:$a" task 0.2
    await 60 has_logged any 2
    await 60 has_logged notok 2
    await 10 shows "$ok" Reason DependencyNeverSatisfied
    ran_after any a
    ran_after notok a
    ran_once ok 0
    holds "$(sextant eta --json "$ok")" '.stages[0].failed == 3 and .stages[1].conditional == 2'
}

@test "aftercorr ties each task to its own parent, and to no other" {
    for index in {0..13}; do
        truncate -s 300 "in.$index"
    done
    truncate -s 12000 in.0
    a=$(submit a --array=0-13 -C fast task in)
    submit b --array=0-13 "--dependency=aftercorr:$a" task 0.2
    drain
    ran_once b 14
    ran_after b a corresponding
    run ! ran_after b a
}

@test "after starts a job once its parent has started" {
    a=$(submit a --array=0-1 --begin=now+3 task 100)
    b=$(submit b --array=0-1 "--dependency=after:$a" task 0.2)
    await 10 is_planned "$b"
    await 40 has_logged b 2
    equal "$(squeue -h -r -j "$a" -o %T | xargs)" "RUNNING RUNNING"
}

@test "one of two alternatives is enough, and singleton is kept" {
    held=$(submit held --hold task 1)
    quick=$(submit quick task 1)
    submit either --array=0-1 "--dependency=afterok:$held?afterok:$quick" task 0.2
    submit lone --dependency=singleton task 1
    submit lone --dependency=singleton task 1
    await 60 has_logged either 2
    await 60 has_logged lone 2
    ran_after either quick
    equal "$(most_at_once lone)" 1
}

@test "a singleton job waits for all of an earlier array" {
    submit single --array=0-9 --begin=now+2 --sextant-runtime=0:05 task 1
    submit single --dependency=singleton task 0.1
    drain
    ran_once single 11
    equal "$(sort -k4,4n log | tail -n 1 | cut -d' ' -f2)" -
}

@test "multi-node and heterogeneous jobs run as steps of a pipeline" {
    a=$(submit a --array=0-2 task 0.5)
    wide=$(submit wide --nodes=2 "--dependency=afterok:$a" --sextant-runtime=10:00 task 0.5)
    b=$(submit b --array=0-2 "--dependency=afterok:$wide" --sextant-runtime=0:01 task 0.5)
    await 10 is_planned "$b"
    run ! is_planned "$wide"
    mixed=$(submit mixed -n1 "--dependency=afterok:$b" : -n1 task 0.5)
    submit c --array=0-1 "--dependency=afterok:$mixed" task 0.2
    drain
    ran_after wide a
    ran_after b wide
    ran_after mixed b
    ran_after c mixed
}

@test "a multi-node job's time counts in the pipeline's end" {
    wide=$(submit step --nodes=2 --begin=now+60 --sextant-runtime=4:00 task 1)
    b=$(submit after-step --array=0-1 "--dependency=afterok:$wide" --sextant-runtime=0:10 task 1)
    holds "$(sextant eta --json "$b")" ".remaining_s.p50 > 200 and .critical_path[0] == \"$wide\""
}

@test "a job of all nodes starts after the one in its way, and eta lists both" {
    first=$(submit in-the-way --nodelist=fast1 --exclusive --time=60 --sextant-runtime=20:00 --wrap 'sleep 600')
    await 30 shows "$first" State RUNNING
    wide=$(submit wide --nodes=3 --time=60 --wrap true)
    holds "$(sextant eta --json "$wide")" '.start_s.p50 > 600 and .remaining_s.p50 >= .start_s.p50'
    holds "$(sextant eta --json)" "[.jobs[] | select(.id == \"$first\" or .id == \"$wide\") | .state]
        == [\"running\", \"pending\"]"
}
