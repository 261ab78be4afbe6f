# shellcheck shell=bash disable=SC2154,SC2034
# Helpers for tests on a real cluster, which each file starts for itself.

load ../common

start_cluster() {
    cluster=$(mktemp -d /tmp/sextant-test.XXXXXX)
    export cluster
    chmod 755 "$cluster"
    "$top/contrib/cluster" up "$@" "$cluster"
    # shellcheck disable=SC1091
    . "$cluster/env"
}

# At its exit, slurmctld may join a thread of its own that has just detached itself, which the ASan of
# GCC 14 reports as a failed check. That one report is left out.
logs_of_daemons() {
    sed -E '/CHECK failed: sanitizer_thread_arg_retval/ {
        :report
        N
        /\n *$/! b report
        /pthread_join[^\n]*\n[^\n]* in slurm_persist_conn_recv_server_fini / d
    }' "$cluster"/log/{slurmctld*,sextantd}.out 2>/dev/null
}

teardown_file() {
    local faults
    "$top/contrib/cluster" down "$cluster"
    faults=$(logs_of_daemons | grep -E -A12 'Sanitizer|runtime error|fatal') || true
    rm -rf "$cluster"
    is_empty "$faults"
}

setup() {
    work=$(mktemp -d "$cluster/work.XXXXXX")
    chmod 777 "$work"
    cd "$work" || return
    install -m 666 /dev/null log
    cat >task <<'END'
#!/bin/bash
# task SECONDS [STATUS]: sleeps, four times as long on a slow node, and logs itself.
set -e # Slurm may signal the sleep before the script, and a run that was cut short must not be logged
export LC_NUMERIC=C
start=$EPOCHREALTIME seconds=$1
[[ ! -f $1.$SLURM_ARRAY_TASK_ID ]] || seconds=$(stat -c %s "$1.$SLURM_ARRAY_TASK_ID")e-3
sleep "$seconds"
[[ $SLURMD_NODENAME != slow* ]] || sleep "$seconds" "$seconds" "$seconds"
echo "$SLURM_JOB_NAME ${SLURM_ARRAY_TASK_ID:--} $SLURMD_NODENAME $start $EPOCHREALTIME ${SLURM_CPUS_ON_NODE}" >>log
exit "${2:-0}"
END
    chmod +x task
}

teardown() {
    if [[ ! ${BATS_TEST_COMPLETED:-} ]]; then
        squeue -r -o '%i %j %T %R %S %Q' | head -n 40
        sextant nodes
        sort -k4,4n log | head -n 80
        tail -n 15 "$cluster/log/slurmctld.log" "$cluster/log/sextantd.out"
    fi
    # shellcheck disable=SC2046
    scancel $(squeue -h -o %F | sort -u) 2>/dev/null || true
    await 60 queue_is_empty
}

await() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
        sleep 0.2
    done
}

queue_is_empty() {
    local jobs
    jobs=$(squeue -h) && [[ -z $jobs ]]
}

drain() {
    await 400 queue_is_empty
}

# submit NAME OPTION... task SECONDS: prints the id.
submit() {
    sbatch --parsable --output=/dev/null --time=5 "--job-name=$1" "${@:2}"
}

# Slurm 26.05 keeps the name "nobody" for itself.
as_other_user() {
    setpriv --reuid=daemon --regid=nogroup --clear-groups "$@"
}

need_root() {
    ((EUID == 0)) || skip "a second user needs root"
}

# shows JOB FORMAT TEXT: squeue says so of one of the job's tasks.
shows() {
    [[ $(squeue -h -r -j "$1" -O "$2:200") == *"$3"* ]]
}

is_planned() {
    shows "$1" system_comment Sextant
}

has_logged() {
    (($(grep -c "^$1 " log) >= $2))
}

# ran_once NAME COUNT
ran_once() {
    equal "$(grep -c "^$1 " log) $(grep "^$1 " log | cut -d' ' -f2 | sort -u | wc -l)" "$2 $2"
}

# nodes_of NAME: the nodes that it ran on, on one line.
nodes_of() {
    awk -v name="$1" '$1 == name { print $3 }' log | sort -u | xargs
}

# ran_after CHILD PARENT [corresponding]
ran_after() {
    awk -v child="$1" -v parent="$2" -v each="${3:-}" '
        { key = each ? $2 : "" }
        $1 == parent && $5 > end[key] { end[key] = $5 }
        $1 == child && (!(key in start) || $4 < start[key]) { start[key] = $4 }
        END { for (key in start) { n++; if (!(key in end) || start[key] < end[key]) exit 1 }; exit !n }' log ||
        fail "$1 did not wait for $2"
}

# most_at_once NAME [NODE]
most_at_once() {
    awk -v name="$1" -v node="${2:-}" '$1 == name && (!node || $3 == node) { print $4, 1; print $5, -1 }' log |
        sort -k1,1n -k2,2n | awk '{ now += $2; if (now > most) most = now } END { print most + 0 }'
}

# Shows the daemon that slow nodes are slow, by a kind of job that no test uses again.
teach_speeds() {
    setup
    submit lesson --array=0-11 --sextant=advise -C fast task 1 >/dev/null
    submit lesson --array=0-5 --sextant=advise -C slow task 1 >/dev/null
    drain
}

# Prints a message as it goes over the wire.
frame() {
    printf "\\x00\\x00\\x$(printf %02x $((${#1} / 256)))\\x$(printf %02x $((${#1} % 256)))%s" "$1"
}

pid_of() {
    cat "$cluster/run/$1.pid"
}

restart() {
    "$top/contrib/cluster" stop "$1" "$cluster"
    "$top/contrib/cluster" start "$1" "$cluster"
}

plugin_reports() {
    sextant status --json | jq -e '.last_snapshot_s != null and .last_snapshot_s < 1' >/dev/null
}

is_under_way() {
    shows "$a" Reason SextantPlan
}

is_acting() {
    plugin_reports && sextant status --json | jq -e .acting >/dev/null
}

# Returns once a task is held for the plan. Each test's jobs are a kind of their own. The children
# keep to one type, as their brief runs would blur the types' speeds.
start_pipeline() {
    await 30 is_acting
    a=$(submit "$1" --array=0-3 --sextant-runtime=1:00 task "${2:-3}")
    b=$(submit child --array=0-2 -C fast "--dependency=afterok:$a" --sextant-runtime=0:01 task 0.2)
    await 20 is_under_way
}

finishes() {
    drain
    ran_once "$1" 4
    ran_once child 3
    ran_after child "$1"
}

has_runs() {
    [[ $(sextant status --json | jq .runs) == "$1" ]]
}

has_at_least_runs() {
    (($(sextant status --json | jq .runs) >= $1))
}

# runs_on JOB TYPE...: its running tasks are on nodes of just these types, one for each task.
runs_on() {
    [[ $(squeue -h -r -t running -j "$1" -o %N | tr -d 0-9 | sort | xargs) == "${*:2}" ]]
}

# other_job OPTION...: submits a job of another user's that runs until it is cancelled.
other_job() {
    as_other_user sbatch --parsable --output=/dev/null --job-name=other "$@" --wrap 'sleep 300'
}

# eager NAME COUNT OPTION...: an array that does not end by itself. Left alone on a fast node of two
# CPUs, a plan would rather have two more tasks wait for it than run on a slow one.
eager() {
    submit "$1" "--array=1-$2" --sextant-runtime=0:40 "${@:3}" task 300
}
