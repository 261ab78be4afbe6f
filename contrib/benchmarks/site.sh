# shellcheck shell=bash disable=SC2154
# The scheduling cycle on a large site: in the daemon, and in a real slurmctld.

bench_cycles() {
    local dir nodes
    build_benchmark cycles
    prepare_history
    echo "Seconds to take in the cluster, and to plan all pipelines. The fewest planned after that."
    echo "Milliseconds from an end to its placement."
    echo "Cycles a second, how many were throttled, their median CPU ms without the search, and their kB."
    echo "The daemon's share of a core, and its peak MiB."
    printf '%5s %7s %5s %10s %7s %7s %8s %9s %8s %8s %6s %5s\n' nodes first all planned p50 p99 cycles throttled CPU kB core MiB
    for nodes in "${sizes[@]}"; do
        PATH=$dir/bin:$PATH start_lone_daemon "$dir"
        "$benchmarks/cycles" "$daemon" "$nodes" 40
        stop_lone_daemon
    done
}

# write_nodes COUNT PORT: 60 types in 10 partitions. Each node has room for ten tasks.
write_nodes() {
    awk -v count="$1" -v port="$2" 'BEGIN {
        for (n = 0; n < count; n++)
            printf "NodeName=n%04d NodeHostname=localhost NodeAddr=127.0.0.1 Port=%d CPUs=64 RealMemory=256000" \
                " Features=t%d State=IDLE\n", n, port, n * 60 / count
        for (p = 0; p < 10; p++)
            printf "PartitionName=p%d Nodes=n[%04d-%04d] MaxTime=INFINITE\n", p, p * count / 10, (p + 1) * count / 10 - 1
    }'
}

jobs_started() {
    sdiag | awk '/Jobs started:/ { print $3 }'
}

# measure_locks NAME SECONDS
measure_locks() {
    local before starts
    before=$("$sextant" status --json) || true
    starts=$(jobs_started)
    sleep "$2"
    starts=$(($(jobs_started) - starts))
    "$sextant" status --json | jq -r --argjson before "$before" --arg name "$1" --argjson s "$2" --argjson starts "$starts" '
        [$name, .pipelines, $starts / $s, 1000 * .lock.longest_cpu_s, 100 * (.lock.cpu_s - $before.lock.cpu_s) / $s,
            100 * (.lock.held_s - $before.lock.held_s) / $s, .lock.write_locks - $before.lock.write_locks,
            (.limits // {} | keys | join(","))] | @tsv' |
        awk -F'\t' '{ printf "%-9s %8d %7.0f %12.1f %7.2f %7.2f %12d %s\n", $1, $2, $3, $4, $5, $6, $7, $8 }' || true
}

run_large_cluster() {
    local i id as=() tiny=(sbatch --parsable --chdir=/ --output=/dev/null --time=240 -N1 -c6 --mem=8G)
    setpriv --pdeathsig TERM "$benchmarks/mock_slurmd" "$port" "$cluster/ending" "$((nodes / 100))" \
        2>"$cluster/log/mock_slurmd.out" &
    "$sextant" pause >/dev/null
    for ((i = 0; i < nodes / 10; i++)); do
        ((EUID != 0)) || as=(setpriv "--reuid=${users[i % ${#users[@]}]}" --regid=nogroup --clear-groups)
        id=$("${as[@]}" "${tiny[@]}" -p "p$((i % 10))" --job-name=map --array=1-300 --wrap true)
        id=$("${as[@]}" "${tiny[@]}" -p "p$((i % 10))" --job-name=sort --array=1-199 "--dependency=afterok:$id" --wrap true)
        "${as[@]}" "${tiny[@]}" -p "p$((i % 10))" --job-name=merge "--dependency=afterok:$id" --wrap true >/dev/null
    done 2>/dev/null
    scontrol reconfigure # which finds that the nodes respond
    for ((i = 0; $(jobs_started) < 10 * nodes; i++)); do
        ((i < 600)) || die "the cluster did not fill"
        sleep 2
    done
    sed -i '/^SchedulerParameters=/d' "$SLURM_CONF" # they only made the filling quicker
    scontrol reconfigure
    sleep 20
    touch "$cluster/ending"
    measure_locks paused 30
    "$sextant" resume >/dev/null
    measure_locks resumed 20
    measure_locks steering 60
}

bench_controller() {
    local nodes users port=$((14000 + RANDOM % 2000))
    make -s -C "${benchmarks%/tests/bench}" tests/bench/mock_slurmd \
        "SLURM_LIBRARY=$(ldd "$(command -v slurmctld)" | awk '/libslurmfull/ { print $3 }')" >&2
    mapfile -t users < <(getent passwd | cut -d: -f3 | head -n 20)
    for nodes in "${sizes[@]}"; do
        echo "$nodes nodes. Starts a second; the locks' longest hold so far in CPU ms; their share in CPU and wall time, in %."
        printf '%-9s %8s %7s %12s %7s %7s %12s %s\n' mode planned starts longest CPU wall "write locks" limits
        write_nodes "$nodes" "$port" >"$work/nodes-$nodes.conf"
        on_cluster "$work/controller-$nodes" --nodes fast:1x2 --set "Include $work/nodes-$nodes.conf" \
            --set SlurmdTimeout=0 --set TreeWidth=65533 --set MessageTimeout=60 \
            --set SchedulerParameters=sched_interval=1,max_sched_time=4 \
            run_large_cluster
    done
}
