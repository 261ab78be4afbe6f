#!/usr/bin/env bats
# shellcheck disable=SC2154
# What sbatch says, where apply mode sends a job, and what it leaves alone.

load advice

# For its price, mid is the best for `job`, though fast is the quickest and Slurm's own choice.
setup_file() {
    start_cluster --nodes fast:1x2,mid:1x2,slow:1x2 --set-sextant 'aim = cheapest' \
        --set-sextant 'price.fast = 6' --set-sextant 'price.mid = 1.5' --set-sextant 'price.slow = 1' \
        --set 'PartitionName=dear Nodes=fast1' --set 'PartitionName=fair Nodes=mid1'
    setup
    write_job
    export home=$work
    # Slurm's start times are whole seconds, so runs this short compare only if they start together.
    scontrol update partition=main state=down
    for type in fast mid slow; do
        submit known -C "$type" job >/dev/null
        submit known -C "$type" job >/dev/null
    done
    scontrol update partition=main state=up
    drain
    await 60 is_advised known "from 6 runs"
}

# In another folder it would be other work.
write_job() {
    cd "${home:-.}" || return
    cat >job <<'END'
#!/bin/bash
#SBATCH --job-name=known --time=5
case $SLURMD_NODENAME in
fast*) exec ./task 2 ;;
mid*) exec ./task 3 ;;
slow*) exec ./task 3 ;;
esac
END
    chmod +x job
}

# advice_for NAME OPTION...: what sbatch says on stderr.
advice_for() {
    advice_on --time=5 "--job-name=$1" "${@:2}" job
}

is_advised() {
    [[ $(advice_for "$1") == *"$2"* ]]
}

# run_one NAME OPTION...: runs `job` to its end, and prints its node. sbatch's words go to `said`.
run_one() {
    : >log
    SEXTANT_ADVICE=always submit "$@" job 2>said >/dev/null
    drain
    nodes_of "$1"
}

is_steered() {
    [[ $(advice_for known --sextant=apply) == *"steering it there"* ]]
}

# Asking takes up room, until the next snapshot has reached the plugin.
await_room() {
    await 30 is_steered
    sleep 5
}

@test "sbatch names the best type and the limits, and --parsable stays clean" {
    write_job
    run -0 --separate-stderr submit known --sextant=advise --hold --time=600 --mem=6G job
    [[ $output =~ ^[0-9]+$ ]]
    equal "${#stderr_lines[@]}" 2
    contains "${stderr_lines[0]}" "cheapest on mid"
    [[ ${stderr_lines[1]} =~ "ask for --constraint=mid --time=0:0"[3-9]":00 --mem="[0-9]+M ]] || fail "$stderr"
    # Advice changes nothing.
    equal "$(squeue -h -j "$output" -O timelimit,minmemory,feature,prefer | xargs)" "10:00:00 6G (null) (null)"
}

@test "sbatch is silent about a new job, one that is already right, and one that opts out" {
    write_job
    for options in novel "known -C mid --mem=200M" "known --sextant=off"; do
        # shellcheck disable=SC2086
        run -0 advice_for $options
        is_empty "$output"
    done
    contains "$(advice_for known)" "ask for"
}

@test "one user's history is not another's" {
    need_root
    write_job
    SEXTANT_ADVICE=always run -0 as_other_user sbatch --test-only job
    lacks "$output" sextant:
    contains "$(advice_for known)" "ask for"
}

@test "a deadline rules out the types that would miss it" {
    write_job
    contains "$(advice_for known --sextant-deadline=0:01)" "misses its deadline"
    contains "$(advice_for known --sextant-deadline=0:01)" "--constraint=fast"
}

@test "advise and predict show every type, for a script and for a job" {
    write_job
    id=$(submit known --hold job 2>/dev/null)
    for subject in job "$id"; do
        holds "$(sextant advise --json "$subject")" '.best == {type: "mid", nodes: 1} and .aim == "cheapest"
            and .evidence == "exact" and (.ask_for | test("^--constraint=mid --time=.* --mem="))
            and ([.types[].type] == ["fast", "mid", "slow"])
            and all(.types[]; .cost > 0 and .wait_s >= 0 and .runs >= 2)
            and (.types | max_by(.chance_best) | .type == "mid")'
        holds "$(sextant predict --json "$subject")" '.predictions | length == 3
            and .[0].runtime_s.p50 < .[2].runtime_s.p50
            and all(.[]; .runtime_s.p90 >= .runtime_s.p50 and .mem_bytes.p50 > 0)'
    done
    contains "$(sextant advise job)" "Cheapest in time: mid"
    printf '#!/bin/sh\nnever-run\n' >novel
    holds "$(sextant advise --json novel)" '.best == null and .class == null and .runs == 0 and .evidence == "none"'
    contains "$(sextant predict novel)" "No job of yours with this script and name has run"
    refuses 1 "no job 99999" sextant advise 99999
    printf '#!/bin/sh\n#SBATCH --time=soon\n' >wrong
    refuses 1 "line 2: --time cannot be 'soon'" sextant advise wrong
}

@test "apply mode steers by a preference, and keeps the user's limits" {
    write_job
    await_room
    equal "$(run_one known --sextant=apply --time=600)" mid1
    contains "$(cat said)" "steering it there"
    await_room
    id=$(SEXTANT_ADVICE=always submit known --sextant=apply --hold --time=600 --mem=3G job 2>said)
    contains "$(cat said)" "steering it there"
    equal "$(squeue -h -j "$id" -O timelimit,minmemory,feature | xargs)" "10:00:00 3G (null)"
    # A preference would stand in for a constraint that is added later.
    scontrol update "job=$id" Features=slow
    : >log
    scontrol release "$id"
    drain
    equal "$(nodes_of known)" slow1
}

@test "apply mode never overrides a constraint, a preference, a node list or a node count" {
    write_job
    await_room
    for option in --constraint=fast '--constraint=[fast|slow]' --prefer=slow --nodelist=fast1 --exclude=mid1 --nodes=2; do
        SEXTANT_ADVICE=always submit known --sextant=apply --hold "$option" job >said 2>&1
        lacks "$(cat said)" steering
    done
    equal "$(scancel --name=known && run_one known --sextant=apply --constraint=fast)" fast1
}

@test "apply mode chooses among the partitions that the user named" {
    write_job
    await_room
    equal "$(run_one known --sextant=apply --partition=dear,fair)" mid1
    equal "$(run_one known --sextant=apply --partition=dear)" fast1
}

has_counted() {
    (($(sextant advise --json "$1" | jq .runs) >= $2)) && is_advised fresh "from $2 run"
}

# Slurm refuses the second job only after the plugin has seen it.
uses_no_trial() {
    await 30 is_told "(trial 1 of" --sextant=apply --time=60 job
    run -1 sbatch --sextant=apply --time=60 --licenses=none job
    await 30 is_told "(trial 1 of" --sextant=apply --time=60 job
    equal "$(database 'SELECT count(*) FROM trials')" "$trials_before"
}

@test "a new job tries other types a bounded number of times, says so, and settles" {
    write_job
    sed -i s/known/fresh/ job
    trials_before=$(database 'SELECT count(*) FROM trials')
    for turn in 1 2 3 4 5 6; do
        run_one fresh --sextant=apply --time=60 >>went
        cat said >>all-said
        await 60 has_counted job "$turn"
        ((turn > 1)) || uses_no_trial
    done
    equal "$(tail -n 1 went)" mid1
    trials=$(grep -c 'trying .* (trial [1-4] of at most 4)' all-said)
    ((trials >= 1 && trials <= 2))
    equal "$(database 'SELECT count(*) FROM trials')" $((trials_before + trials))
    while read -r type; do
        grep -q "$type" went
    done < <(sed -n 's/.*trying \([a-z]*\) .*/\1/p' all-said)
}

@test "a job that is as quick on one CPU is told so, and keeps its memory" {
    printf '#!/bin/sh\n#SBATCH --cpus-per-task=2 --mem-per-cpu=100M --constraint=fast\nsleep 1\n' >flat
    id=$(run_once flat)
    repeat "$id" COMPLETED 600 60
    database "UPDATE runs SET cpus = 1, req_cpus = 1, variant = 1 WHERE id = (SELECT max(id) FROM runs)"
    repeat "$id" COMPLETED 600 60
    await 30 is_told "ask for --cpus-per-task=1 --mem-per-cpu=200M (fewer CPUs would cost next to no time" flat
    holds "$(sextant advise --json flat)" '[.counts[].cpus] == [1, 2] and .best_count.cpus == 1'
    contains "$(sextant advise flat)" "Cheapest of all: 1 CPU of fast"
}

has_types() {
    [[ $(sextant nodes --json | jq -r '[.types[].name] | join(" ")') == "$1" ]]
}

runs_by_type() {
    sextant advise --json job | jq -c '[.types[] | [.runs, (.runtime_s.p50 | round)]]'
}

@test "history outlasts a new partition, a rack and a renamed feature" {
    write_job
    before=$(runs_by_type)
    holds "$before" 'length == 3 and all(.[0] >= 2)'
    scontrol create PartitionName=owner Nodes=mid1,slow1
    scontrol update NodeName=slow1 AvailableFeatures=rack1,slow ActiveFeatures=rack1,slow
    scontrol update NodeName=mid1 AvailableFeatures=rack2,rome ActiveFeatures=rack2,rome
    await 30 has_types "fast rome slow"
    equal "$(runs_by_type)" "$before"
    await 30 is_told "on rome" --partition=owner --constraint=rack2 --time=600 job
    restart sextantd
    await 30 has_types "fast rome slow"
    equal "$(runs_by_type)" "$before"
    holds "$(sextant nodes --json)" '(.types[2].partitions | contains("owner")) and .slow_nodes == []'
}
