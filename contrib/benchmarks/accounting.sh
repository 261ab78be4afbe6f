# shellcheck shell=bash disable=SC2154
# Reading and scoring a large dump of sacct's.

# JOBS jobs with a batch and an extern step each, half of them in arrays of 50.
large_dump() {
    awk -v jobs="$1" '
        function clock(s) { return sprintf("%02d:%02d:%02d", s / 3600, s / 60 % 60, s % 60) }
        BEGIN {
            srand(1); OFS = "|"
            print "JobID|JobIDRaw|JobName|User|Account|Partition|State|Start|AllocCPUS|NNodes|NTasks|NodeList",
                "Elapsed|Timelimit|TotalCPU|ReqMem|MaxRSS|AllocTRES|TRESUsageInTot"
            for (j = 0; j < jobs; j++) {
                if (j % 100 == 0 || j % 100 >= 50) {
                    user = int(500 * rand()); name = "job" int(200 * rand()) "_" j
                    cpus = 2 ^ int(5 * rand()); typical = 60 + 20000 * rand()
                }
                raw = 1000000 + j; id = j % 100 < 50 ? (raw - j % 100) "_" j % 100 : raw
                took = typical * (0.9 + 0.2 * rand()); used = clock(int(took * rand() * (cpus > 4 ? 4 : cpus)))
                rss = int(4000000 * rand()) "K"; node = "n" int(300 * rand()); tres = "cpu=" cpus ",mem=8G,node=1"
                start = sprintf("2025-%02d-%02dT%02d:10:00", 1 + 12 * j / jobs, 1 + j / 3000 % 28, j / 125 % 24)
                state = rand() < 0.9 ? "COMPLETED" : "FAILED"
                print id, raw, name, "u" user, "a" user % 40, "main", state, start, cpus, 1, "", node, clock(took),
                    "12:00:00", used, "8G", "", "billing=" cpus "," tres, ""
                print id ".batch", raw ".batch", "batch", "", "a" user % 40, "", state, start, cpus, 1, 1, node,
                    clock(took), "", used, "", rss, tres, "cpu=" used ",fs/disk=81920,mem=" rss
                print id ".extern", raw ".extern", "extern", "", "a" user % 40, "", "COMPLETED", start, cpus, 1, 1,
                    node, clock(took), "", "00:00:00", "", 0, tres, "cpu=00:00:00,fs/disk=2012,mem=0"
            }
        }'
}

bench_accounting() {
    local jobs command seconds peak
    printf '%-18s %8s %10s %10s\n' command jobs seconds MiB
    for jobs in 250000 1000000; do
        large_dump "$jobs" >"$work/dump"
        for command in score "score --json" "skew --json" "report --by user"; do
            # shellcheck disable=SC2086
            read -r seconds peak < <(output=/dev/null measure "$sextant" $command --sacct "$work/dump")
            printf '%-18s %8d %10.2f %10d\n' "$command" "$jobs" "$seconds" $((peak / 1024))
        done
    done
}
