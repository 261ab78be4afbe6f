# shellcheck shell=bash disable=SC2154,SC2016
# Advice at submission, on real clusters with configured prices and emulated speeds.

has_learned() {
    (($("$sextant" advise --json "$1" | jq .runs) >= $2))
}

# Each job is cheapest on the type that it is named for, at prices of 4, 2 and 1.
settle() {
    local name fast mid slow turn
    cd "$cluster" || return
    while read -r name fast mid slow; do
        printf '#!/bin/sh\necho $SLURMD_NODENAME >>%s.log\ncase $SLURMD_NODENAME in fast*) sleep %s ;; mid*) sleep %s ;; *) sleep %s ;; esac\n' \
            "$name" "$fast" "$mid" "$slow" >"$name"
        for turn in 1 2 3 4 5 6 7 8; do
            sbatch --output=/dev/null --time=60 --sextant=apply "$name" &>/dev/null
            await 120 has_learned "$name" "$turn"
            sleep 4 # for the advice to reach slurmctld
        done
        echo "best on $name: $(xargs <"$name.log")"
    done <<END
slow 3 4 5
mid 4 4 14
fast 2 7 14
END
}

# A job that has advice to get, in turns on both clusters.
time_sbatch() {
    local side round
    local -x SEXTANT_ADVICE=always
    for side in stock sextant; do
        for round in 1 2 3; do
            SLURM_CONF=$work/$side/slurm.conf SEXTANT_CONF=$work/$side/sextant.conf sbatch --wait \
                --chdir=/ --output=/dev/null --time=600 --wrap 'sleep 1' &>/dev/null
        done
    done
    sleep 8
    for ((round = 0; round < 3000; round++)); do
        for side in stock sextant; do
            began=${EPOCHREALTIME/./}
            SLURM_CONF=$work/$side/slurm.conf sbatch --hold --chdir=/ --output=/dev/null --time=600 \
                --wrap 'sleep 1' >/dev/null 2>"$work/$side.said"
            echo $((${EPOCHREALTIME/./} - began)) >>"$work/$side.times"
        done
    done
    grep -q 'ask for' "$work/sextant.said" || die "the job got no advice"
    paste <(sort -n "$work/stock.times") <(sort -n "$work/sextant.times") | awk 'NR == 1500 || NR == 2970 {
        printf "sbatch, p%d: %.1f ms on stock Slurm, and %.2f times that with advice\n", NR / 30, $1 / 1000, $2 / $1 }'
}

beside_stock() {
    on_cluster "$work/stock" --stock time_sbatch
}

bench_settling() {
    on_cluster "$work/settling" --set-sextant 'aim = cheapest' --set-sextant 'price.fast = 4' \
        --set-sextant 'price.mid = 2' --set-sextant 'price.slow = 1' settle
}

bench_sbatch() {
    on_cluster "$work/sextant" beside_stock
}
