# shellcheck shell=bash disable=SC2154
# Cases in which steering could do harm, each on a stock cluster and on one with Sextant. There is
# one fast node and two slow ones, of 2 CPUs each. A case sets up its trouble, and calls `tasks`.

harm_cases=(idle throttle preemption queue_ahead maintenance wide_job overrun late_rivals no_limit
    max_jobs three_users suspended longer fast_is_slow blocked)

harm_options() {
    printf '%s\n' --nodes fast:1x2,slow:2x2
    case $1 in
    preemption) printf '%s\n' --set PreemptType=preempt/partition_prio --set PreemptMode=CANCEL \
        --set 'PartitionName=spare Nodes=ALL PriorityTier=0' ;;
    max_jobs) printf '%s\n' --set AccountingStorageEnforce=associations,limits ;;
    blocked) printf '%s\n' --untuned ;;
    esac
}

# as_user NAME COMMAND...; without root, all users are the same.
as_user() {
    if ((EUID == 0)); then
        setpriv "--reuid=$1" --regid=nogroup --clear-groups "${@:2}"
    else
        "${@:2}"
    fi
}

# others SECONDS OPTION...: another user's job. Prints its id.
others() {
    as_user daemon sbatch --parsable --output=/dev/null --job-name=other "${@:2}" --wrap "sleep $1"
}

has_started() {
    until [[ $(squeue -h -j "$1" -o %T) != PENDING ]]; do sleep 0.2; done
}

# tasks COUNT OPTION...: submits the learned task. `speeds` holds its seconds on fast and on slow.
tasks() {
    [[ -e began ]] || echo "$EPOCHREALTIME" >began
    echo "$1" >>wanted
    as_user "${owner:-bin}" sbatch --quiet --output=/dev/null --time=5 "--array=1-$1" "${@:2}" task
}

await_tasks() {
    local deadline=$((SECONDS + 400))
    until (($(wc -l <log) >= $(paste -sd+ wanted))); do
        ((SECONDS < deadline)) || die "the tasks in $PWD did not end"
        sleep 0.5
    done
}

harm_idle() {
    tasks 4
}

harm_throttle() {
    tasks 5 --array=1-5%1
    await_tasks
    [[ $(cut -d' ' -f1 log | xargs) == "1 2 3 4 5" ]] || die "the steps in $PWD ran out of order"
}

harm_preemption() {
    local victim
    has_started "${victim:=$(others 300 --partition=spare --nodelist=fast1)}"
    tasks 3
    await_tasks
    [[ $(squeue -h -j "$victim" -o %T) == RUNNING ]] || die "a job in $PWD was preempted"
}

harm_queue_ahead() {
    for _ in {1..20}; do others 8 --ntasks=2 --constraint=fast --time=1 >/dev/null; done
    sleep 2
    tasks 2
}

harm_maintenance() {
    scontrol create reservation=maintenance starttime=now+68 duration=2 nodes=ALL users=root flags=maint >/dev/null
    tasks 6 --time=1
}

harm_wide_job() {
    has_started "$(others 110 --nodelist=slow2 --exclusive --time=2)"
    others 100 --nodes=3 --exclusive --time=2 >/dev/null
    sleep 52
    tasks 4 --time=1
}

harm_overrun() {
    has_started "$(others 3 --nodelist=fast1 --exclusive --time=5)"
    has_started "$(others 3 --nodelist=fast1 --exclusive --time=5)"
    has_started "$(others 200 --nodelist=fast1 --exclusive --time=5)"
    tasks 2
    sleep 5
    for _ in {1..4}; do others 120 --nice=1000 --time=5 >/dev/null; done
}

# The wait has begun, and jobs that would take the idle nodes and then the fast one arrive.
harm_late_rivals() {
    tasks 4
    sleep 3
    for _ in {1..4}; do others 120 --nice=1000 --time=5 >/dev/null; done
    scontrol update "job=$(others 120 --constraint=fast --exclusive --time=5)" priority=1000000
}

harm_no_limit() {
    has_started "$(others 300 --nodelist=fast1 --exclusive)"
    tasks 2
}

harm_max_jobs() {
    sacctmgr -i modify qos normal set MaxJobsPerUser=2 >/dev/null
    sleep 2
    tasks 16
}

harm_three_users() {
    for owner in bin sys games; do tasks 4; done
}

harm_suspended() {
    local job
    has_started "${job:=$(others 300 --nodelist=fast1 --cpus-per-task=2 --time=10)}"
    sleep 2
    scontrol suspend "$job"
    tasks 2
}

harm_longer() {
    echo 24 96 >speeds
    tasks 4
}

harm_fast_is_slow() {
    echo 60 32 >speeds
    tasks 4
}

# Slurm's default intervals, behind a job that waits for all nodes.
harm_blocked() {
    has_started "$(others 150 --nodelist=slow2 --exclusive --time=10)"
    others 1 --nodes=3 --exclusive --time=1 >/dev/null
    sleep 2
    tasks 4
}

harm_trial() {
    local owner users=(bin)
    mkdir -m 777 "$cluster/work"
    cd "$cluster/work" || exit
    install -m 666 /dev/null log
    install -m 755 /dev/stdin task <<'END'
#!/bin/bash
set -e
read -r fast slow <speeds
if [[ $SLURMD_NODENAME == fast* ]]; then sleep "$fast"; else sleep "$slow"; fi
echo "$SLURM_ARRAY_TASK_ID $SLURMD_NODENAME $EPOCHREALTIME" >>log
END
    if [[ $case == blocked ]]; then echo 9 108; else echo 8 32; fi >speeds
    [[ $case != three_users ]] || users+=(sys games)
    sacctmgr -i add user bin,daemon account=test >/dev/null
    sleep 1
    for owner in "${users[@]}"; do
        [[ -e $SEXTANT_CONF ]] || break
        tasks 4 --constraint=fast
        tasks 4 --constraint=slow
    done
    unset owner
    [[ ! -e wanted ]] || await_tasks
    sleep 3
    rm -f began wanted
    : >log
    "harm_$case"
    await_tasks
    awk -v from="$(<began)" 'END { printf "%.1f\n", $3 - from }' log >"$cluster.seconds"
    sleep 3
    [[ ! -e $SEXTANT_CONF ]] || sextant status --json | jq .gains.steered.saved_s >"$cluster.saved"
}

bench_harm() {
    local case options running=0
    ((${#cases[@]})) || cases=("${harm_cases[@]}")
    for case in "${cases[@]}"; do
        [[ " ${harm_cases[*]} " == *" $case "* ]] || wrong_usage "'$case' is not one of: ${harm_cases[*]}"
        ((running++ < parallel)) || wait -n
        mapfile -t options < <(harm_options "$case")
        (
            on_cluster "$work/$case-stock" --stock "${options[@]}" harm_trial &
            on_cluster "$work/$case" "${options[@]}" harm_trial
            wait $!
        ) &
        sleep 5
    done
    while [[ $(jobs -rp) ]]; do
        wait -n
    done
    echo "Seconds from the first sbatch to the last task's end, and what sextant status says was saved."
    printf '%-14s %8s %8s %8s %8s\n' "" stock sextant ratio status
    for case in "${cases[@]}"; do
        echo "$case $(cat "$work/$case"{-stock.seconds,.seconds,.saved} | xargs)"
    done | awk '{ printf "%-14s %8.1f %8.1f %8.2f %8s\n", $1, $2, $3, $3 / $2, $4 }'
}
