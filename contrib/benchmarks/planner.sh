# shellcheck shell=bash disable=SC2154
# The planner on recorded workflows, with no cluster.

# The options that describe the cluster for a workflow file.
planner_cluster() {
    local slots=4
    (($(zcat -f "$1" | jq '.workflow.specification.tasks | length') >= 300)) || slots=2
    echo "--nodes=fast:2x$slots@1,mid:2x$slots@0.6,slow:2x$slots@0.35"
}

plan_workflow() {
    "$sextant" plan "$1" "$(planner_cluster "$1")" --bandwidth 50 --affinity 0.25 \
        --seed "${SEED:-1}" --json "${@:2}"
}

# Reads rows of a name and figures, and adds their geometric means and their maxima.
ratio_table() {
    awk -v heads="$*" '
        BEGIN { n = split(heads, head); printf "%-42s", "workflow"
                for (i = 1; i <= n; i++) printf " %12s", head[i]; print "" }
        { printf "%-42s", $1
          for (i = 1; i <= n; i++) {
              x = $(i + 1); printf " %12.3f", x; sum[i] += log(x); if (x > most[i]) most[i] = x }
          print ""; fflush() }
        END { printf "%-42s", "geometric mean"
              for (i = 1; i <= n; i++) printf " %12.3f", exp(sum[i] / NR)
              printf "\n%-42s", "worst"
              for (i = 1; i <= n; i++) printf " %12.3f", most[i]; print "" }'
}

bench_plans() {
    local file algorithm
    need_data workflows/wfinstances
    echo "Mean makespan over HEFT's, on held-out draws"
    for file in "$data"/workflows/wfinstances/*.json*; do
        for algorithm in heft auto mcs-heft peft; do
            plan_workflow "$file" --algorithm "$algorithm" --budget 1
        done | jq -rs --arg name "$(basename "${file%%.json*}")" '
            .[0].makespan_s.mean as $heft
            | [$name, (.[1:][].makespan_s.mean, .[0].lower_bound_s | . / $heft)] | @tsv'
    done | ratio_table auto mcs-heft peft lower-bound
}

bench_replanning() {
    local file
    need_data workflows/wfinstances
    echo "Mean makespan over a fixed HEFT plan's, with lognormal noise of 40%"
    for file in "$data"/workflows/wfinstances/*.json*; do
        plan_workflow "$file" --simulate --noise lognormal --cv 0.4 --budget 0 --runs 4 |
            jq -r --arg name "$(basename "${file%%.json*}")" '
                .simulation | .fixed_heft_s.mean as $heft
                | [$name, (.replanned_s, .greedy_s, .clairvoyant_heft_s | .mean / $heft)] | @tsv'
    done | ratio_table replanned greedy clairvoyant
}

# Prints a command's wall seconds and peak KiB. Its own output goes to $output, or $work/out.
measure() {
    local began=$EPOCHREALTIME
    /usr/bin/time -o "$work/peak" -f %M "$@" >"${output:-$work/out}"
    echo "$(jq -n "$EPOCHREALTIME - $began") $(<"$work/peak")"
}

bench_kernel() {
    local file=$data/workflows/wfinstances/1000genome-chameleon-22ch-250k-001.json.gz command
    need_data workflows/wfinstances
    command=("$sextant" plan "$file" "$(planner_cluster "$file")" --algorithm mcs-heft --json)
    for _ in {1..11}; do
        measure "${command[@]}" --kernel scalar --threads 1
        mv "$work/out" "$work/scalar"
        measure "${command[@]}" --threads 1
        measure "${command[@]}"
        cmp "$work/out" "$work/scalar" >&2 || die "the kernels gave different plans"
    done | jq -rs '
        def median: sort | .[length / 2 | floor] * 1000 | round / 1000;
        [_nwise(6)] | "MCS-HEFT on 902 tasks, whole process, medians of \(length) rounds",
        "scalar, 1 thread:    \(map(.[0]) | median) s",
        "vector, 1 thread:    \(map(.[2]) | median) s, \(map(.[0] / .[2]) | median) times as fast",
        "vector, all threads: \(map(.[4]) | median) s, \(map(.[0] / .[4]) | median) times as fast"'
}

# TASKS tasks on 1,000 nodes: ten arrays in a chain, or a random graph of mixed widths.
large_workflow() {
    awk -v tasks="$1" -v shape="$2" 'BEGIN {
        srand(1); split("fast mid slow", type); printf "{\"nodes\": ["
        for (n = 0; n < 1000; n++)
            printf "%s{\"name\": \"n%d\", \"type\": \"%s\", \"slots\": 4}", n ? "," : "", n, type[n % 3 + 1]
        printf "], \"tasks\": ["
        for (t = 0; t < tasks; t++) {
            s = 10 + 90 * rand(); stage = int(10 * t / tasks)
            printf "%s{\"id\": \"t%d\", \"runtime\": {\"fast\": %.1f, \"mid\": %.1f, \"slow\": %.1f}",
                t ? ",\n" : "", t, s, s / (0.5 + 0.2 * rand()), s / 0.35
            if (shape == "arrays")
                printf ", \"array\": \"a%d\", \"after\": [%s]}", stage, stage ? "\"a" stage - 1 "\"" : ""
            else if (t < 100)
                printf "}"
            else
                printf ", \"cpus\": %d, \"after\": {\"t%d\": 2, \"t%d\": 5}}", 1 + 3 * rand(), t * rand(), t * rand()
        }
        print "]}" }'
}

bench_scale() {
    local shape tasks seconds peak
    printf '%-8s %8s %10s %10s %14s\n' shape tasks seconds MiB 'over the bound'
    for shape in arrays graph; do
        for tasks in 25000 50000 100000 200000; do
            large_workflow "$tasks" "$shape" >"$work/large.json"
            read -r seconds peak < <(measure "$sextant" plan "$work/large.json" --json)
            printf '%-8s %8d %10.2f %10d %14.3f\n' "$shape" "$tasks" "$seconds" $((peak / 1024)) \
                "$(jq '.makespan_s.nominal / .lower_bound_s' "$work/out")"
        done
    done
}
