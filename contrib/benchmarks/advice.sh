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

# run_job SCRIPT OPTION...: runs it to its end, and waits until slurmctld has the new advice.
run_job() {
    local id
    id=$(sbatch --parsable --wait --output=/dev/null "${@:2}" "$1" 2>/dev/null)
    await 60 has_stored "$id"
    sleep 4
}

has_stored() {
    [[ $(sqlite3 -cmd '.timeout 5000' "$cluster/state/sextantd/sextant.db" "SELECT count(*) FROM runs WHERE id = $1") == 1 ]]
}

# What sbatch says of a job, on one line.
advice_on() {
    SEXTANT_ADVICE=always sbatch --test-only "${@:2}" "$1" 2>&1 | sed -n 's/^sbatch: sextant: //p' | paste -sd ' '
}

# All nodes are one machine, so a program works for 2 s, and three times on the type that does not suit it.
first_recommendations() {
    local name suits role command
    cd "$scratch" || return
    awk 'BEGIN { for (i = 0; i < 3e6; i++) print int(1e6 * rand()), "line", i }' >text
    dd if=/dev/urandom of=disk bs=1M count=256 conv=fsync status=none
    while read -r name suits role command; do
        printf '#!/bin/sh\ncase $SLURMD_NODENAME in %s*) turns=1 ;; *) turns="1 2 3" ;; esac\nfor turn in $turns; do %s; done\ntrue\n' \
            "$suits" "$command" >"$name"
        if [[ $role == known ]]; then
            run_job "$name" --constraint=compute
            run_job "$name" --constraint=storage
        else
            run_job "$name" "--constraint=$role"
            echo "$name suits $suits, and ran on $role: $(advice_on "$name")"
        fi
    done <<END
gzip compute known timeout 2 gzip -9 -c text text text text >/dev/null
bzip compute known timeout 2 bzip2 -c text text text text >/dev/null
write storage known timeout 2 sh -c 'while dd if=/dev/zero of=disk bs=1M count=256 oflag=direct,dsync conv=notrunc; do :; done'
read storage known timeout 2 sh -c 'while dd if=disk of=/dev/null bs=1M iflag=direct; do :; done'
fio storage compute fio --name=r --filename=disk --size=256M --direct=1 --rw=randread --bs=1M --runtime=2 --time_based
xz compute storage timeout 2 xz -T1 -c text >/dev/null
sort compute compute timeout 2 sort --parallel=1 -R text >/dev/null
END
}

bench_recommendations() {
    install_packages "${bench_packages[@]}"
    # /tmp may be in memory.
    scratch=$(mktemp -d -p "$top/build")
    on_cluster "$work/recommendations" --nodes compute:1x2,storage:1x2 first_recommendations
    rm -r "$scratch"
}

# NAME OPTIONS LEAST_SECONDS SECONDS. The job sleeps so long on fast, by its CPUs n, and twice that on slow.
scalable_jobs() {
    cat <<END
amdahl --cpus-per-task=2 6 2+64/n
peaked --cpus-per-task=2 10 2+16/n+n
nodes --nodes=2,--ntasks-per-node=16 6 2+256/n
END
}

# The options that sbatch asks for are added to the job's own, before each submission.
follow_counts() {
    local name own least seconds turn options
    cd "$cluster" || return
    while read -r name own least seconds; do
        {
            echo '#!/bin/bash'
            echo "n=\$((SLURM_JOB_NUM_NODES * SLURM_CPUS_ON_NODE)) && [[ \$SLURMD_NODENAME == fast* ]] && slowdown=1 || slowdown=2"
            echo "seconds=\$(awk \"BEGIN { n = \$n; print \$slowdown * ($seconds) }\")"
            echo "echo \"\${SLURMD_NODENAME%?}:\$n \$seconds\" >>$name.log; sleep \$seconds"
        } >"$name"
        IFS=, read -ra options <<<"$own,--time=10,--mem=100M"
        run_job "$name" "${options[@]}" --constraint=slow
        for turn in 2 3 4 5 6; do
            read -ra options <<<"${options[*]} $(advice_on "$name" "${options[@]}" | sed -n 's/.*ask for \([^(]*\).*/\1/p')"
            run_job "$name" "${options[@]}"
        done
        awk -v name="$name" -v least="$least" '{ went = went " " $1 }
            END { printf "%-7s%s, and then took %.2f times its least\n", name, went, $2 / least }' "$name.log"
    done < <(scalable_jobs)
}

bench_counts() {
    on_cluster "$work/counts" --nodes fast:4x16,slow:4x16 follow_counts
}
