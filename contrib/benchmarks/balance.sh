# shellcheck shell=bash disable=SC2154,SC2016
# Skewed items on workers of speeds 4, 2 and 1. The speeds are emulated: an item sleeps.

# make_items COUNT SECONDS ERROR SEED: lognormal items that the three could do in SECONDS. An item's
# name is its work, and its size is off by up to ERROR.
make_items() {
    awk -v count="$1" -v ideal="$2" -v error="$3" -v seed="$4" 'BEGIN {
        srand(seed)
        for (i = 0; i < count; i++) total += work[i] = exp(sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand()))
        for (i = 0; i < count; i++) {
            micro = int(7e6 * ideal * work[i] / total)
            printf "%d\t%d\n", micro, micro * (1 + error * (2 * rand() - 1))
        } }' >items
    cut -f1 items >names
    sort -k2,2nr items | cut -f1 >largest-first
    cat >reduce <<'END'
#!/bin/bash
case ${SLURMD_NODENAME:-$(((${SEXTANT_WORKER:-PARALLEL_JOBSLOT - 1} + ${ROTATION:-0}) % 3))} in
fast1 | 0) speed=4 ;;
mid1 | 1) speed=2 ;;
*) speed=1 ;;
esac
began=$EPOCHREALTIME
sleep "$(($1 / speed))e-6"
echo "$began $EPOCHREALTIME" >>log
END
    chmod +x reduce
}

# over_ideal SECONDS COMMAND...: from the command's start to the last item's end, over the ideal.
over_ideal() {
    local began=$EPOCHREALTIME
    : >log
    "${@:2}" >/dev/null
    [[ $(wc -l <log) == $(wc -l <items) ]] || die "not every item ran once: ${*:2}"
    sort -k2,2n log | tail -n 1 | awk -v began="$began" -v ideal="$1" -v largest="$(sort -n names | tail -n 1)" \
        '{ print ($2 - began) / (largest / 4e6 > ideal ? largest / 4e6 : ideal) }'
}

race_locally() {
    local policy list
    for policy in auto feedback rbpa static; do
        over_ideal 30 "$sextant" balance --jobs 3 --policy "$policy" --items items -- ./reduce {}
    done
    for list in names largest-first; do
        over_ideal 30 parallel --will-cite --jobs 3 ./reduce {} :::: "$list"
    done
}

# Slurm takes up to a second to start an array, whatever the policy, so the time counts from then.
submit_and_wait() {
    sbatch --output=/dev/null --time=10 "$@"
    await 900 queue_is_empty
    began=$(sort -n log | awk 'NR == 1 { print $1 }')
}

race_live() {
    local policy
    for policy in auto feedback rbpa static; do
        over_ideal 60 submit_and_wait --array=0-2 --wrap "sextant balance --policy $policy --items items -- ./reduce {}"
    done
    over_ideal 60 submit_and_wait --sextant=off "--array=1-$(wc -l <names)" \
        --wrap './reduce "$(sed -n "${SLURM_ARRAY_TASK_ID}p" names)"'
}

# race WHERE SECONDS HEADINGS COMMAND...: all trials run at once, as they only sleep.
race() {
    local error seed
    for error in 0 0.4; do
        for ((seed = 1; seed <= seeds; seed++)); do
            mkdir "$work/$1-$error-$seed"
            (cd "$work/$1-$error-$seed" && make_items 60 "$2" "$error" "$seed" && "${@:4}" | xargs >result) &
            sleep 5
        done
    done
    wait
    echo "$1, over the ideal: $3"
    for error in 0 0.4; do
        cat "$work/$1-$error"-*/result | awk -v error="$error" '{ for (i = 1; i <= NF; i++) sum[i] += log($i) }
            END { printf "  sizes %2d%% wrong:", 100 * error; for (i = 1; i <= NF; i++) printf " %.3f", exp(sum[i] / NR); print "" }'
    done
}

on_three_nodes() {
    on_cluster "$PWD/cluster" --nodes fast:1x1,mid:1x1,slow:1x1 race_live
}

bench_balance() {
    install_packages parallel
    race jobs 30 "auto, feedback, rbpa, static, GNU parallel, and that with the largest first" race_locally
    race array 60 "auto, feedback, rbpa, static, a task for each item" on_three_nodes
}

bench_items() {
    local seconds peak
    install_packages parallel
    seq 100000 >"$work/items"
    read -r seconds peak < <(output=/dev/null measure parallel --will-cite --jobs 2 true {} :::: "$work/items")
    echo "100,000 items, GNU parallel: $seconds s"
    read -r seconds peak < <(output=/dev/null measure "$sextant" balance --jobs 2 --items "$work/items" -- true {})
    echo "100,000 items, sextant balance: $seconds s"
    seq -f 'data/sample-%07.0f/reads.fastq.gz' 1000000 >"$work/items"
    read -r seconds peak < <(output=/dev/null measure "$sextant" balance --jobs 2 --items "$work/items" -- true {})
    echo "A million items: $seconds s, and $((peak / 1024)) MiB"
}

# The reduce stage of the word count, with each partition's time emulated by its size. Each
# worker is the fast one in turn, as with so few items much depends on who gets the first.
bench_partitions() (
    local factor policy rotation
    cd "$work" || return
    make_items 1 1 0 1
    cat "$top"/src/*/*.c | LC_ALL=C grep -oE '[[:alpha:]]+' >words
    echo "Partitions for each worker; then over the ideal: auto, feedback, rbpa, static"
    for factor in 1 2 3 4 5; do
        mkdir "x$factor"
        (
            cd "x$factor" && cp ../reduce .
            "$sextant" partition --workers 3 --factor "$factor" --output parts ../words >/dev/null
            awk -v total="$(wc -c <../words)" '{ print int(7e7 * $2 / total) "\t" $2 }' parts/items.txt >items
            echo 0 >names # so that the ideal is that of a perfect cut
            for policy in auto feedback rbpa static; do
                for rotation in 0 1 2; do
                    ROTATION=$rotation over_ideal 10 "$sextant" balance --jobs 3 --policy "$policy" --items items -- ./reduce {}
                done | awk '{ sum += log($1) } END { print exp(sum / NR) }'
            done | xargs printf "$factor %.3f %.3f %.3f %.3f\n" >result
        ) &
    done
    wait
    cat x*/result
)
