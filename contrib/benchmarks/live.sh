# shellcheck shell=bash disable=SC2154,SC2030,SC2031
# Emulated pipelines on real clusters. Each trial has its own clusters, in its own folder.

# on_cluster DIR [OPTION...] FUNCTION: the function runs with that cluster's environment.
on_cluster() (
    cluster=$1
    trap '"$top/contrib/cluster" down "$cluster"' EXIT
    "$top/contrib/cluster" up "${@:2:$#-2}" "$1" 2>"$1.log" || die "no cluster: $(<"$1.log")"
    # shellcheck disable=SC1091
    . "$1/env"
    "${!#}"
)

forget_history() {
    "$top/contrib/cluster" stop sextantd "$cluster"
    rm -r "$cluster/state/sextantd"
    "$top/contrib/cluster" start sextantd "$cluster"
    sleep 3
}

idle_stock() {
    run_pipeline "$trial/old" "$trial/stock-old" plain
    run_pipeline "$trial/new" "$trial/stock" plain
    run_pipeline "$trial/new" "$trial/expert" expert
}

idle_sextant() {
    run_pipeline "$trial/old" "$trial/first" plain
    run_pipeline "$trial/new" "$trial/unhinted" plain
    forget_history
    run_pipeline "$trial/old" "$trial/first-hinted" hinted
    run_pipeline "$trial/new" "$trial/hinted" hinted
}

# Another user's jobs: 8 s long on average, arriving at random so as to fill 80% of 12 slots.
# They go on for as long as stock Slurm's pipeline may take. Lines of: microseconds, and seconds.
other_jobs() {
    awk -v state="$((7919 * seed))" '
        function unit() { state = state * 48271 % 2147483647; return state / 2147483647 }
        BEGIN { while ((at -= log(unit()) * 8 / 9.6) < 180) printf "%d %.1f\n", 1e6 * at, 4 + 8 * unit() }'
}

other_user() {
    local from=$EPOCHREALTIME at seconds pause as=()
    ((EUID != 0)) || as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
    install -m 666 /dev/null "$1"
    while read -r at seconds; do
        pause=$((${from/./} + at - ${EPOCHREALTIME/./}))
        ((pause <= 0)) || sleep "${pause}e-6"
        "${as[@]}" sbatch --quiet --chdir=/ --output=/dev/null --time=1 --job-name=other \
            --wrap "echo $EPOCHREALTIME \$(date +%s.%N) >>$1; sleep $seconds"
    done <"$trial/other"
    await 900 queue_is_empty
}

queue_is_empty() {
    sleep 1
    [[ -z $(squeue -h) ]]
}

beside_other_user() {
    other_user "$trial/$1.other" &
    local other=$!
    sleep 20
    run_pipeline "$trial/new" "$trial/$1" "$2"
    wait "$other"
}

busy_stock() {
    beside_other_user stock plain
}

busy_sextant() {
    run_pipeline "$trial/old" "$trial/first-hinted" hinted
    beside_other_user hinted hinted
}

# Sets `running` to the job's id.
fill_extra_node() {
    running=$(sbatch --parsable --output=/dev/null --nodelist=extra1 --time=120 --wrap 'sleep 7200')
    has_started "$running"
}

# A job that needs every node waits for one that fills an extra node until the pipeline has ended.
# NAME.blocked gets its start.
behind_blocked_job() {
    local running
    fill_extra_node
    sbatch --quiet --output=/dev/null --nodes=7 --exclusive --time=1 --wrap "date +%s.%N >$trial/$1.blocked"
    sleep $((seed * 10)) # into another part of backfill's cycle
    run_pipeline "$trial/new" "$trial/$1" "$2"
    scancel "$running"
    until [[ -s $trial/$1.blocked ]]; do sleep 1; done
}

blocked_stock() {
    behind_blocked_job stock plain
}

blocked_sextant() {
    local running
    fill_extra_node
    run_pipeline "$trial/old" "$trial/first-hinted" hinted
    scancel "$running"
    behind_blocked_job hinted hinted
}

run_trial() {
    local mode=$1 workload=$2 seed=$3 trial=$work/$1-$2-$3 stock scale=1 options=() make=make_inputs
    [[ $mode != blocked ]] || scale=6 options=(--untuned --nodes 'fast:2x2,mid:2x2,slow:2x2,extra:1x1')
    [[ $mode != samples ]] || make=make_samples
    "$make" "$workload" $((1000 + seed)) "$trial/old"
    "$make" "$workload" $((2000 + seed)) "$trial/new" "$scale"
    [[ $mode != busy ]] || other_jobs >"$trial/other"
    on_cluster "$trial/a" --stock "${options[@]}" "${mode}_stock" &
    stock=$!
    on_cluster "$trial/b" "${options[@]}" "${mode}_sextant"
    wait "$stock"
    say "  $workload, seed $seed: done"
}

# Runs the trials of a mode, a few at a time, and sets `trials` to their folders.
run_trials() {
    local workload seed running=0
    trials=()
    [[ " ${workloads[*]} " != *" real "* ]] || need_data "$real_workflow"
    say "Running $((${#workloads[@]} * seeds)) trials of some minutes each, $parallel at a time"
    for ((seed = 1; seed <= seeds; seed++)); do
        for workload in "${workloads[@]}"; do
            if ((running++ >= parallel)); then
                wait -n
            fi
            run_trial "$1" "$workload" "$seed" &
            sleep 3
        done
    done
    while [[ $(jobs -rp) ]]; do
        wait -n
    done
    for workload in "${workloads[@]}"; do
        for ((seed = 1; seed <= seeds; seed++)); do
            trials+=("$work/$1-$workload-$seed")
        done
    done
}

# Reads rows of a name and figures. Adds their geometric means, and ratios of those, each given as
# "COLUMN COLUMN TEXT" on a line of $2.
figure_table() {
    awk -v heads="$1" -v ratios="$2" '
        BEGIN { n = split(heads, head); printf "%-16s", ""
                for (i = 1; i <= n; i++) { printf " %12s", head[i]; column[head[i]] = i }; print "" }
        { printf "%-16s", $1
          for (i = 1; i <= n; i++) { printf " %12.1f", $(i + 1); sum[i] += log($(i + 1)) }; print "" }
        END { printf "%-16s", "geometric mean"
              for (i = 1; i <= n; i++) printf " %12.1f", exp(sum[i] / NR)
              print "\n"
              for (r = 1; r <= split(ratios, line, "\n"); r++) {
                  split(line[r], word); sub(/^[^ ]+ [^ ]+ /, "", line[r])
                  printf "%.3f  %s\n", exp((sum[column[word[1]]] - sum[column[word[2]]]) / NR), line[r] } }'
}

report_eta() {
    local trial run
    for trial in "${trials[@]}"; do
        for run in "$@"; do
            echo "$(<"$trial/$run.eta") $(sort -k5,5n "$trial/$run" | tail -n 1 | cut -d' ' -f5)"
        done
    done | awk '$1 != "null" { n++; took = $4 - $3; p50 += took <= $1; p90 += took <= $2; miss += log(took / $1) }
        END { printf "sextant eta, asked at submission, in %d runs: p50 held in %d, and p90 in %d (%.0f%%); ", n, p50, p90, 100 * p90 / n
              printf "the real time over p50 was %.2f\n", exp(miss / n) }'
}

# The simulator's makespans for the trials of a mode, beside the real ones.
report_simulated() {
    local trial
    printf '\nThe same trials in the simulator, in seconds.\n'
    build_benchmark live_trial
    for trial in "${trials[@]}"; do
        echo "${trial#"$work/$1"-} $(makespan "$trial/stock") $(makespan "$trial/hinted")" \
            "$("$benchmarks/live_trial" "$1" "${trial##*-}" "$trial")"
    done | figure_table "stock sextant sim-stock sim-sextant" "sim-stock stock simulated over real, for stock Slurm
sim-sextant sextant simulated over real, with Sextant"
}

bench_idle() {
    local trial run runs=(stock expert unhinted hinted stock-old first first-hinted)
    run_trials idle
    echo "Makespans in seconds. The first five columns are on new inputs, and the rest on the old ones."
    for trial in "${trials[@]}"; do
        echo "${trial#"$work"/idle-} $(ideal_makespan "$trial/new")" \
            "$(for run in "${runs[@]}"; do makespan "$trial/$run"; done | xargs)"
    done | figure_table "ideal ${runs[*]}" "unhinted stock no option, after one run, over stock
unhinted expert the same, over the expert
unhinted ideal the same, over the ideal
hinted stock with --sextant-input, after one run, over stock
first stock-old first run, no option, over stock
first-hinted stock-old first run, with --sextant-input, over stock"
    report_eta hinted unhinted
    report_simulated idle
}

bench_busy() {
    local trial run
    run_trials busy
    echo "Beside another user: the pipeline's makespan, and that user's mean wait, in seconds."
    for trial in "${trials[@]}"; do
        echo "${trial#"$work"/busy-} $(makespan "$trial/stock") $(makespan "$trial/hinted")" \
            "$(for run in stock hinted; do awk '{ sum += $2 - $1 } END { print sum / NR }' "$trial/$run.other"; done | xargs)"
    done | figure_table "stock sextant stock-wait sextant-wait" "sextant stock the makespan, over stock
sextant-wait stock-wait the other user's wait, over stock"
    report_eta hinted
    report_simulated busy
}

bench_blocked() {
    local trial run
    run_trials blocked
    echo "Behind a blocked job: the pipeline's makespan, and from its submission to that job's start, in seconds."
    for trial in "${trials[@]}"; do
        echo "${trial#"$work"/blocked-} $(makespan "$trial/stock") $(makespan "$trial/hinted")" \
            "$(for run in stock hinted; do
                awk -v from="$(<"$trial/$run.submitted")" '{ print $1 - from }' "$trial/$run.blocked"
            done | xargs)"
    done | figure_table "stock sextant stock-job sextant-job" "sextant stock the makespan, over stock
sextant-job stock-job the blocked job's start, over stock"
    report_simulated blocked
}
