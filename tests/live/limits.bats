#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
# Advice must not kill a job, and can be copied as it stands.

load advice

setup_file() {
    start_cluster --nodes fast:1x2,slow:2x2 --gpu fast --set JobAcctGatherParams=OverMemoryKill \
        --set JobAcctGatherFrequency=task=1 --set 'PartitionName=short Nodes=ALL MaxTime=15'
    setup
    run_once -w slow1 --wrap true # so that `repeat` knows the node's type
}

# write NAME DIRECTIVES COMMAND
write() {
    printf '#!/bin/bash\n#SBATCH --time=600 %s\n%s\n' "$2" "$3" >"$1"
    chmod +x "$1"
}

matches() {
    [[ $1 =~ $2 ]] || fail "expected a match of '$2' in: $1"
}

is_only_a_guess() {
    run -0 advice_on --time=600 "$@"
    contains "$output" "(a guess from similar jobs)"
    lacks "$output" "ask for"
}

# agree SCRIPT [ARGUMENT...]: sbatch and advise name the same options, which are then printed.
agree() {
    local said
    said=$(advice_on "$@" | sed -n 's/^ask for \([^(]*[^( ]\).*/\1/p')
    holds "$(sextant advise --json "$1" -- "${@:2}")" ".evidence == \"exact\" and .ask_for == \"$said\"" && echo "$said"
}

@test "only the very same work gets a lower limit" {
    export SIZE=1
    write assemble --mem=4G 'EPOCHS=5; true "$1" "$SIZE"'
    teach assemble ecoli.cfg
    matches "$(UNMENTIONED=1 agree assemble ecoli.cfg)" '^--time=0:0[3-9]:00 --mem=1[0-9]0M$'
    is_only_a_guess assemble human.cfg
    SIZE=2 is_only_a_guess assemble ecoli.cfg
    is_only_a_guess --export=ALL,GENOME=human assemble ecoli.cfg
    is_only_a_guess --cpus-per-task=2 assemble ecoli.cfg
    is_only_a_guess --array=0-3 assemble ecoli.cfg
    is_only_a_guess --sextant-input=task assemble ecoli.cfg
    is_only_a_guess --chdir=/ assemble ecoli.cfg
    holds "$(sextant advise --json assemble human.cfg)" '.evidence == "similar" and .ask_for == null'
    contains "$(sextant predict assemble human.cfg)" "A guess from similar jobs"
    sed -i s/EPOCHS=5/EPOCHS=220/ assemble
    is_only_a_guess assemble ecoli.cfg

    write step1.sh "" true
    teach --wrap ./step1.sh
    is_only_a_guess --wrap ./step2.sh
}

@test "it takes three runs that did the work, and the limit covers the longest" {
    write thrice "" true
    id=$(run_once thrice)
    repeat "$id" COMPLETED 3000 60
    repeat "$id" COMPLETED 600 60
    repeat "$id" COMPLETED 0.4 1
    await 30 is_told "from 4 runs" -C fast thrice
    lacks "$(advice_on -C fast thrice)" "ask for"
    repeat "$id" COMPLETED 600 60
    await 30 is_told "ask for" -C fast thrice
    matches "$(advice_on -C fast thrice)" '--time=(1:[2-5]|2:[0-3])0:00'
    # It has never run on a slow node, which may take four times as long.
    matches "$(advice_on --time=2-0 thrice)" '--time=([3-9]|1[0-9]):[0-9]+:00'
}

@test "new indexes of an array get no lower limit" {
    write tasks --array=0-3 true
    teach tasks
    contains "$(agree tasks)" --time=
    is_told "ask for" --array=1,3 tasks
    is_only_a_guess --array=2-5 tasks
}

@test "options keep the job's form, and sbatch takes them" {
    mkdir sub
    write percpu "--mem-per-cpu=1gb -c 2 --signal=B:USR1@300 -C fast -D sub --export=HOME,N=2" 'true $N $HOME $USER $SLURM_SUBMIT_DIR'
    teach percpu
    options=$(agree percpu)
    matches "$options" '^--time=0:0[89]:00 --mem-per-cpu=[6-9][0-9]M$'
    holds "$(sextant advise --json "$taught")" ".ask_for == \"$options\""
    sed -i "2a #SBATCH $options" percpu
    run -0 advice_on percpu
    is_empty "$output"

    write pergpu "--gres=gpu:1 --mem-per-gpu=4G --time-min=20" true
    teach pergpu
    matches "$(agree pergpu)" '^--time=0:20:00 --mem-per-gpu=1[0-9]0M$'
}

@test "a limit that was hit is raised, as far as the partition allows" {
    write late "-C fast" true
    teach late
    repeat "$taught" TIMEOUT 600 60
    await 30 is_told "it may run out of time" --time=10 late
    matches "$(advice_on --time=10 late)" '--time=0:[2-5][0-9]:00'
    lacks "$(advice_on late)" --time=
    sed -i '2a #SBATCH -p short -t 10' late
    equal "$(agree late)" --time=0:15:00

    write greedy --mem=50M 'printf -v text "%100000000s" ""; sleep 30'
    run_once greedy
    await 30 is_told "it may run out of memory" greedy
    matches "$(advice_on greedy)" '--mem=[1-9][0-9][0-9]M'
}

@test "a type is named only for a job that can use it, and has no burst to hold up" {
    write typed "" 'true "$1"'
    teach typed one
    repeat "$taught" COMPLETED 160 60 slow1
    await 30 is_told --constraint=fast typed one
    for option in --exclude=fast1 --nodelist=slow1; do
        run -0 advice_on "$option" typed one
        contains "$output" "ask for"
        lacks "$output" fast
    done
    sed '2a #SBATCH --exclude=fast1 -J typed' typed >elsewhere
    holds "$(sextant advise --json elsewhere one)" '.best == null and (.ask_for | startswith("--time"))'
    scontrol create reservation=kept users=daemon nodes=fast1 starttime=now duration=10
    await 30 is_told "by node type" typed one
    scontrol delete reservation=kept
    await 30 is_told --constraint=fast typed one

    for _ in {1..12}; do
        SEXTANT_ADVICE=always sbatch --output=/dev/null --begin=now+1hour typed one 2>said
    done
    contains "$(<said)" "ask for --time"
}

@test "a request that has come on many days gets the lower limit that replay foretold" {
    local day
    echo 'JobID|JobName|UID|State|Submit|Start|Elapsed|Timelimit|ReqCPUS|AllocCPUS|NodeList' >past
    for day in {10..21}; do
        echo "7000$day|nightly|$EUID|COMPLETED|2026-01-${day}T01:00:00|2026-01-${day}T01:00:00|00:05:00|08:00:00|1|1|slow1"
    done >>past
    sextant import --sacct past
    sed -n '$ { s/700021/700022/; s/-21T/-22T/g; p }' past | cat past - >log.txt
    sextant replay log.txt --predictions answers.csv >/dev/null
    equal "$(tail -n 1 answers.csv | cut -d, -f4)" 7200
    write nightly "" true
    await 30 is_told "ask for --time=2:00:00 (smaller limits start sooner)" --time=8:00:00 nightly
    run -0 advice_on --time=7:00:00 nightly
    lacks "$output" "ask for"
    run -0 advice_on --time=8:00:00 --cpus-per-task=2 nightly
    lacks "$output" "ask for"
}

@test "a run is stored with its request, and a job with no history has an estimate" {
    local id
    id=$(run_once -J stored -p short -t 7 -c 2 --mem=100 --gres=gpu:1 --wrap true)
    equal "$(database "SELECT part, time_limit, req_cpus, req_nodes, req_gpus, req_memory, submit <= start
        FROM runs WHERE id = $id")" 'short|420.0|2.0|1.0|1.0|104857600.0|1'
    write unheard "" 'echo never before'
    holds "$(sextant predict --json unheard)" '.predictions | length == 1 and
        (.[0] | .basis == "user" and .runtime_s.p50 > 0 and .runtime_s.p90 >= .runtime_s.p50)'
    contains "$(sextant predict unheard)" "A guess from your other jobs"
}

@test "inputs of another size are other work, and the job's own output is no input" {
    truncate -s 1M reads.fq
    write count "" 'wc -c reads.fq >>counts.txt; true counts.txt'
    teach count
    agree count
    truncate -s 9M reads.fq
    is_only_a_guess count
    holds "$(sextant advise --json count)" '.evidence == "similar"'
}

# found OPTION...: the paths that sbatch finds, which it must do in silence.
found() {
    local id
    id=$(sbatch --parsable --hold "$@" 2>&1)
    [[ $id =~ ^[0-9]+$ ]] || fail "$id" || return
    await 30 holds_for_job "$id" '.inputs | length > 0' >&2
    sextant explain --json "$id" | jq -r '[.inputs[] | "\(.source) \(.tasks) \(.path | sub(".*/"; ""))"] | join(", ")'
    lacks "$(scontrol show job "$id" | grep -v Command=)" one.fq
    echo "$id" >last
}

holds_for_job() {
    sextant explain --json "$1" | jq -e "$2"
}

@test "sbatch finds the inputs of a file, of stdin and of --wrap, and hands them down" {
    mkdir in && truncate -s 1M in/one.fq && truncate -s 2M in/two.fq
    mkfifo in/pipe.txt
    printf '%s\n' one two >in/names.txt
    write sheet "--array=1-2 -D in" 'read -r x <pipe.txt; prog "$(sed -n "${SLURM_ARRAY_TASK_ID}p" "$1").fq"'
    equal "$(found sheet names.txt)" "found 2 one.fq, found 1 names.txt"
    equal "$(found --array=1-2 "--dependency=afterok:$(<last)" --wrap 'prog absent')" "parent 2 one.fq, parent 1 names.txt"
    equal "$(found --export=ALL,X=in/two.fq --wrap prog)" "found 1 two.fq"
    write plain "" 'prog in/two.fq'
    equal "$(found <plain)" "found 1 two.fq"
    equal "$(found <<<"$(<plain)")" "found 1 two.fq"

    sed '$a find_inputs = no' "$SEXTANT_CONF" >off.conf
    id=$(SEXTANT_CONF=$PWD/off.conf sbatch --parsable --hold plain)
    holds "$(sextant explain --json "$id")" '.inputs == []'
}
