# shellcheck shell=bash disable=SC2154
# What Sextant costs slurmctld under load, and the daemon's start with a long history.

# Runs a command COUNT times. Prints the runs a second, and the p50 and p99 of one in milliseconds.
time_runs() {
    local i began
    for ((i = 0; i < $1; i++)); do
        began=${EPOCHREALTIME/./}
        "${@:2}" >/dev/null 2>&1
        echo $((${EPOCHREALTIME/./} - began))
    done | sort -n | awk '{ t[NR] = $1 / 1000; sum += $1 }
        END { print 1e6 * NR / sum, t[int(NR / 2)], t[int(0.99 * NR)] }'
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

# Prints submissions a second, sbatch's p50 and p99, squeue's p50, and completions a second. The
# first four are taken while long jobs fill the nodes: the nodes' own work would otherwise crowd this
# machine, and the more so the faster jobs end. With Sextant it adds the longest hold of the lock so
# far: then; after jobs have run on other cores than the controller's, as at a real site; and after
# they have shared all cores. Last comes the most CPU time in one hold.
measure_load() {
    local blockers before holds last=$(($(nproc) - 1))
    blockers=$(sbatch --parsable --chdir=/ --output=/dev/null --time=60 --array=1-12 --wrap 'exec sleep 3600')
    await 30 nothing_pending
    scontrol update partition=main state=down # which only makes the filling quicker
    fill_queue "$scene"
    scontrol update partition=main state=up
    sleep 5
    {
        time_runs 1000 "${tiny[@]}" --wrap true
        time_runs 60 squeue | cut -d' ' -f2
        holds=$(lock_figures .longest_s)
        confine 0 '*'
        confine "1-$last" 'slurmd-*'
        scancel "$blockers"
        sleep 15
        holds+=" $(lock_figures .longest_s)"
        confine "0-$last" '*'
        sleep 2
        before=$(completions)
        sleep 20
        awk "BEGIN { print ($(completions) - $before) / 20 }"
        echo "$holds"
        lock_figures '.longest_s, .longest_cpu_s'
    } | xargs
}

nothing_pending() {
    [[ -z $(squeue -h -t pending) ]]
}

bench_load() {
    local scene users seed
    (($(nproc) > 1)) || die "load needs two cores"
    mapfile -t users < <(getent passwd | cut -d: -f3 | head -n 20)
    echo "Sextant over stock Slurm. Then the longest hold of the lock in milliseconds: with the nodes full,"
    echo "with jobs running on other cores, with jobs on the same cores, and in CPU time."
    printf '%-15s %12s %11s %11s %8s %12s %6s %6s %6s %6s\n' queue submissions "sbatch p50" "sbatch p99" squeue \
        completions full apart shared CPU
    for scene in "${queues[@]}"; do
        for ((seed = 1; seed <= seeds; seed++)); do
            on_cluster "$work/stock-$scene-$seed" --stock measure_load
            on_cluster "$work/sextant-$scene-$seed" measure_load
        done | tee "$work/$scene" | awk -v scene="$scene" '
            { for (i = 1; i <= 5; i++) sum[i] += (NR % 2 ? -1 : 1) * log($i) }
            { for (i = 6; i <= NF; i++) if ($i > most[i]) most[i] = $i }
            END { for (i = 1; i <= 5; i++) r[i] = exp(2 * sum[i] / NR)
                  printf "%-15s %12.2f %11.2f %11.2f %8.2f %12.2f %6.1f %6.1f %6.1f %6.1f\n", scene, r[1], r[2], r[3], r[4], r[5],
                      most[6], most[7], most[8], most[9] }'
    done
}

# A million runs of 20,000 kinds, of 500 users on four node types. Half are arrays' tasks.
start_with_history() {
    local began
    "$top/contrib/cluster" stop sextantd "$cluster"
    sqlite3 "$cluster/state/sextantd/sextant.db" "
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999999),
            j AS (SELECT i, iif(i % 100 < 50, i - i % 100, i) AS id, strftime('%s') - 1e6 + i AS at FROM n)
        INSERT INTO runs (id, task, start, end, uid, name, kind, family, variant, node, type, nodes, cpus,
            state, seconds, node_effect, seen, unscored)
        SELECT 1000 + id, iif(i % 100 < 50, i % 100, -1), at, at + 60, id * 7919 % 20011 % 500, 'job',
            1 + id * 7919 % 20011, 1 + id * 7919 % 20011, 1, 'n' || (i % 400), 'type' || (i % 4), 1, 1,
            iif(i % 97, 'COMPLETED', 'TIMEOUT'), 50 + abs(random() % 20), 0, at, 0 FROM j"
    began=$EPOCHREALTIME
    "$top/contrib/cluster" start sextantd "$cluster"
    awk "BEGIN { printf \"With %d runs it answered after %.1f s\", $("$sextant" status --json | jq .runs), $EPOCHREALTIME - $began }"
    sleep 10
    awk '/VmHWM/ { printf ", and took %d MiB at most\n", $2 / 1024 }' "/proc/$(<"$cluster/run/sextantd.pid")/status"
}

bench_history() {
    on_cluster "$work/history" --nodes fast:1x2 start_with_history
}
