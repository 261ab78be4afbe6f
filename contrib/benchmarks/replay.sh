# shellcheck shell=bash disable=SC2154
# Real machines' job logs, through sextant replay.

bench_traces() {
    local log
    for log in "${logs[@]}"; do
        need_data "traces/$log.swf.gz"
        "$sextant" replay --json --budget 0 "$data/traces/$log.swf.gz" | jq --arg log "$log" '.log = $log'
    done >"$work/traces.json"
    jq -rs '
        def fixed(digits): pow(10; digits) as $scale | if . then (. * $scale | round) / $scale else "-" end;
        def percent: if . then "\(100 * . | fixed(2))%" else "-" end;
        def minutes: if . then . / 60 | fixed(1) else "-" end;
        ["figure", .[].log],
        ["jobs that count", .[].counted],
        ["accuracy: Sextant", (.[].runtime.sextant.accuracy | fixed(3))],
        ["accuracy: the last three", (.[].runtime.last_three.accuracy | fixed(3))],
        ["accuracy: the limit", (.[].runtime.request.accuracy | fixed(3))],
        ["p90 of run times held", (.[].runtime.sextant.p90_coverage | percent)],
        ["told to lower the limit", (.[].time_advice.lowered_share | percent)],
        ["killed, of those", (.[].time_advice.killed_share | percent)],
        ["freed, of the CPU time asked for", (.[].time_advice.freed_share | percent)],
        ["long waits, error (min): Sextant", (.[].long_wait.sextant.median_error_s | minutes)],
        ["long waits, error (min): last three", (.[].long_wait.last_three.median_error_s | minutes)],
        ["p90 of long waits held", (.[].long_wait.sextant.p90_coverage | percent)],
        ["p90 of all waits held", (.[].wait.sextant.p90_coverage | percent)],
        ["told to lower, mean over logs", (map(.time_advice.lowered_share) | add / length | percent)],
        ["killed, over all logs",
            (map(.time_advice) | (map(.killed) | add) / ([1, (map(.lowered) | add)] | max) | percent)]
        | @tsv' "$work/traces.json" |
        awk -F'\t' '{ printf "%-36s", $1; for (i = 2; i <= NF; i++) printf " %10s", $i; print "" }'
}

bench_easy() {
    local entry
    printf '%-10s %10s %10s %10s\n' log simulated published difference
    for entry in kth-sp2:92.6 ctc-sp2:49.6 curie:202.1; do
        need_data "traces/${entry%:*}.swf.gz"
        "$sextant" replay --easy --json "$data/traces/${entry%:*}.swf.gz" | jq .mean_bounded_slowdown |
            awk -v name="${entry%:*}" -v known="${entry#*:}" \
                '{ printf "%-10s %10.1f %10.1f %+9.1f%%\n", name, $1, known, 100 * ($1 / known - 1) }'
    done
}

# JOBS jobs in SWF: RICC's, again and again, each time after the last and with other users.
repeated_log() {
    zcat "$data/traces/ricc.swf.gz" | awk -v jobs="$1" '
        /^;/ { print; next }
        { rows[count++] = $0; span = $2 }
        END {
            for (j = 0; j < jobs; j++) {
                $0 = rows[j % count]; round = int(j / count)
                $1 = j + 1; $2 += round * span; $12 += round * 1000
                print
            }
        }'
}

# The same jobs as sacct would show them, with a batch step each. Those that a user submits within a
# second, with one request, are an array.
as_sacct_dump() {
    awk 'BEGIN {
            srand(1); OFS = "|"
            print "JobID|JobName|User|Partition|State|Submit|Start|End|ElapsedRaw|TimelimitRaw|AllocCPUS",
                "NNodes|NTasks|NodeList|ReqMem|MaxRSS"
        }
        !/^;/ && $8 > 0 {
            request = $2 " " $12 " " $8 " " $9
            if (request == last) id = first "_" task++; else { id = first = $1; task = 0 }
            last = request; submit = 1300000000 + $2; start = submit + $3
            state = $4 >= $9 ? "TIMEOUT" : $11 == 5 ? "CANCELLED" : "COMPLETED"
            nodes = int(($8 + 7) / 8); node = (rand() < 0.5 ? "a" : "b") int(500 * rand())
            print id, sprintf("job-%c%c", 97 + $8 % 26, 97 + $9 / 60 % 26), "u" $12, "p" $15, state, submit,
                start, start + $4, $4, int($9 / 60), $8, nodes, "", node, 8 * nodes "G", ""
            print id ".batch", "batch", "", "", state, start, start, start + $4, $4, "", $8, 1, 1, node, "",
                int(4000000 * rand()) "K"
        }'
}

bench_replay() {
    local log
    need_data traces/ricc.swf.gz
    repeated_log 1000000 >"$work/swf"
    as_sacct_dump <"$work/swf" >"$work/sacct"
    printf '%-8s %10s %12s %10s\n' log seconds 'CPU seconds' MiB
    for log in swf sacct; do
        /usr/bin/time -o "$work/time" -f '%e %U %S %M' \
            "$sextant" replay "$work/$log" --predictions "$work/predictions.csv" >/dev/null
        awk -v name="$log" '{ printf "%-8s %10.1f %12.1f %10d\n", name, $1, $2 + $3, $4 / 1024 }' "$work/time"
    done
}

# Eight arrays of ten tasks, one after another. Prints the mean makespan of all but the first, and
# the gain that a replay of this cluster's accounting estimates.
repeated_arrays() {
    for _ in {1..8}; do
        # shellcheck disable=SC2016
        sbatch --quiet --job-name=work --array=0-9 --time=5 --mem=10M --chdir=/ --output=/dev/null \
            --wrap 'case $SLURMD_NODENAME in slow*) sleep 24 ;; *) sleep 5 ;; esac'
        await 300 queue_is_empty
    done
    sleep 3
    SLURM_TIME_FORMAT=%s sacct -nPX --format=Submit,End | awk -F'|' '
        $2 - $1 > span[$1] { span[$1] = $2 - $1 }
        NR == 1 { first = $1 }
        END { for (at in span) if (at != first) { sum += span[at]; n++ } printf "%.1f ", sum / n }'
    "$sextant" replay --json | jq .estimated_gain.by_history
}

bench_estimate() {
    local nodes=(--nodes 'fast:2x2,slow:2x2')
    on_cluster "$work/stock" --stock "${nodes[@]}" repeated_arrays >"$work/stock.result" &
    on_cluster "$work/sextant" "${nodes[@]}" repeated_arrays >"$work/sextant.result"
    wait $!
    paste "$work"/{stock,sextant}.result | awk '{
        printf "makespan: %.1f s on stock Slurm, %.1f s with Sextant\n", $1, $3
        printf "gain: %.0f%% measured, %.0f%% estimated from stock Slurm alone\n", 100 - 100 * $3 / $1, 100 * $2 }'
}
