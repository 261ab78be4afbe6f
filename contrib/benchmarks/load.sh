# shellcheck shell=bash disable=SC2154,SC2030,SC2031
# What Sextant costs slurmctld under load.

SHORT_TURN=100

# on_side stock|sextant COMMAND...
on_side() (
    cluster=$trial/$1
    # shellcheck disable=SC1091
    . "$cluster/env"
    "${@:2}"
)

# Runs a command COUNT times, and prints each one's microseconds.
time_runs() {
    local i began
    for ((i = 0; i < $1; i++)); do
        began=${EPOCHREALTIME/./}
        "${@:2}" >/dev/null 2>&1
        echo $((${EPOCHREALTIME/./} - began))
    done
}

# in_turns NAME COUNT COMMAND...: 10 turns of so many runs on each side. A virtual machine's speed
# drifts by more than the sides differ. Prints Sextant's rate, p50 and p99 over stock Slurm's.
in_turns() {
    local turn side
    for ((turn = 0; turn < 10; turn++)); do
        for side in stock sextant; do
            # Short turns would fall in step with backfill, so that one side met all its runs.
            (($2 > SHORT_TURN)) || sleep "$((RANDOM % 120))e-2"
            on_side "$side" time_runs "${@:2}" >>"$trial/$side.$1"
        done
    done
    paste <(sort -n "$trial/stock.$1") <(sort -n "$trial/sextant.$1") | awk '
        { ratio[NR] = $2 / $1; stock += $1; sextant += $2 }
        END { print stock / sextant, ratio[int(NR / 2)], ratio[int(0.99 * NR)] }'
}

tiny=(sbatch --parsable --chdir=/ --output=/dev/null --time=1)

fill_queue() {
    local i id as=()
    case $1 in
    arrays-*) for ((i = 0; i < 10; i++)); do
        "${tiny[@]}" "--array=1-$((${1#*-} / 10))" --wrap true
    done ;;
    jobs-*) seq "${1#*-}" | xargs -P 3 -I{} "${tiny[@]}" --wrap true ;;
    pipelines-*) for ((i = 0; i < ${1#*-}; i++)); do
        ((EUID != 0)) || as=(setpriv "--reuid=${users[i % ${#users[@]}]}" --regid=nogroup --clear-groups)
        id=$("${as[@]}" "${tiny[@]}" --job-name=map --array=1-8 --wrap true)
        id=$("${as[@]}" "${tiny[@]}" --job-name=sort --array=1-8 "--dependency=aftercorr:$id" --wrap true)
        "${as[@]}" "${tiny[@]}" --job-name=merge "--dependency=afterok:$id" --wrap true
    done ;;
    esac >/dev/null 2>&1
}

completions() {
    grep -c '_job_complete: .* done' "$cluster/log/slurmctld.log" || true
}

# confine CPUS DAEMON_PATTERN: what these daemons start from now on stays there too.
confine() {
    local file
    # shellcheck disable=SC2231
    for file in "$cluster"/run/$2.pid; do
        # It fails if one of the threads ends meanwhile.
        [[ ! -e $file ]] || await 10 taskset --all-tasks --cpu-list --pid "$1" "$(<"$file")" &>/dev/null
    done
}

lock_figures() {
    [[ ! -e $cluster/sextant.conf ]] || "$sextant" status --json | jq ".lock | 1000 * ($1)"
}

set_partition() {
    scontrol update partition=main "state=$1"
}

# Long jobs fill the nodes, whose own work would otherwise crowd this machine, and the more so the
# faster jobs end.
block_and_fill() {
    sbatch --chdir=/ --output=/dev/null --time=60 --job-name=blocker --array=1-12 --wrap 'exec sleep 3600' >/dev/null
    await 30 nothing_pending
    set_partition down # which only makes the filling quicker
    fill_queue "$scene"
}

# Prints completions a second. With Sextant it adds the longest hold of the lock so far: with the nodes
# full; after jobs have run on other cores than the controller's, as at a real site; and after they
# have shared all cores. Last comes the most CPU time in one hold.
let_jobs_run() {
    local before holds last=$(($(nproc) - 1))
    holds=$(lock_figures .longest_s)
    confine 0 '*'
    confine "1-$last" 'slurmd-*'
    set_partition up
    scancel --name=blocker
    sleep 12
    holds+=" $(lock_figures .longest_s)"
    confine "0-$last" '*'
    before=$(completions)
    sleep 20
    awk "BEGIN { print ($(completions) - $before) / 20 }"
    echo "$holds"
    lock_figures '.longest_s, .longest_cpu_s'
    set_partition down
}

# Prints a row of bench_load's table.
compare_load() {
    local side count=$SHORT_TURN
    # Backfill then holds the lock for a second at a time, and a turn must span several of its runs.
    [[ $scene != jobs-* ]] || ((${scene#*-} < 10000)) || count=500
    for side in stock sextant; do
        on_side "$side" block_and_fill &
    done
    wait
    for side in stock sextant; do
        on_side "$side" set_partition up
    done
    sleep 5
    {
        in_turns sbatch "$count" "${tiny[@]}" --wrap true
        # With no SPANK plugin in sbatch, only the controllers differ.
        mv "$trial/sextant/plugstack.conf"{,.off}
        in_turns bare "$count" "${tiny[@]}" --wrap true | cut -d' ' -f1
        mv "$trial/sextant/plugstack.conf"{.off,}
        in_turns squeue 6 squeue | cut -d' ' -f2
        on_side sextant set_partition down
        { on_side stock let_jobs_run && on_side sextant let_jobs_run; } | xargs |
            awk '{ print $2 / $1, $3, $4, $5, $6 }'
    } | xargs
}

load_beside_stock() {
    on_cluster "$trial/stock" --stock compare_load
}

nothing_pending() {
    [[ -z $(squeue -h -t pending) ]]
}

bench_load() {
    local scene users seed trial
    (($(nproc) > 1)) || die "load needs two cores"
    mapfile -t users < <(getent passwd | cut -d: -f3 | head -n 20)
    echo "Sextant over stock Slurm. Then the longest hold of the lock in milliseconds: with the nodes full,"
    echo "with jobs running on other cores, with jobs on the same cores, and in CPU time."
    printf '%-15s %12s %11s %11s %9s %8s %12s %6s %6s %6s %6s\n' queue submissions "sbatch p50" "sbatch p99" \
        "no SPANK" squeue completions full apart shared CPU
    for scene in "${queues[@]}"; do
        for ((seed = 1; seed <= seeds; seed++)); do
            trial=$work/$scene-$seed
            mkdir -m 755 "$trial"
            on_cluster "$trial/sextant" load_beside_stock
        done | tee "$work/$scene" | awk -v scene="$scene" '
            { for (i = 1; i <= 6; i++) sum[i] += log($i) }
            { for (i = 7; i <= NF; i++) if ($i > most[i]) most[i] = $i }
            END { for (i = 1; i <= 6; i++) r[i] = exp(sum[i] / NR)
                  printf "%-15s %12.2f %11.2f %11.2f %9.2f %8.2f %12.2f %6.1f %6.1f %6.1f %6.1f\n", scene, r[1], r[2], r[3], r[4],
                      r[5], r[6], most[7], most[8], most[9], most[10] }'
    done
}
