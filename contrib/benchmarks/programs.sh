# shellcheck shell=bash disable=SC2154
# Real programs, run as jobs: their classes, and what the sampler costs and catches.

# NAME CLASS COMMAND. The classes are what these commands are built to be: the disk is reached past
# the page cache, and a mixed one computes and waits for about as long.
programs() {
    cat <<END
gcc cpu timeout 6 sh -c 'while gcc -O2 -w -c -D_GNU_SOURCE -I$top/src -o /dev/null $top/src/plan/list_sched.c; do :; done'
gzip cpu timeout 6 gzip -9 -c text text text text text text >/dev/null
bzip2 cpu timeout 6 bzip2 -c text text text text >/dev/null
xz cpu timeout 6 xz -T1 -c text >out
zstd cpu timeout 6 zstd -19 -c text >out
sort cpu timeout 6 sort --parallel=1 -S 1G -R text >/dev/null
openssl cpu openssl speed -seconds 2 rsa2048
octave cpu timeout 6 octave-cli -q --eval 'while true, svd(rand(400)) \\ rand(400, 1); end'
sqlite-query cpu timeout 6 sqlite3 :memory: 'WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) SELECT sum(i) FROM n'
fio-random-read io fio --name=r --filename=disk --size=256M --direct=1 --rw=randread --bs=64k --runtime=6 --time_based
fio-async-write io fio --name=w --filename=disk --size=256M --direct=1 --rw=write --bs=1M --ioengine=libaio --iodepth=8 --runtime=6 --time_based
dd-write io timeout 6 sh -c 'while dd if=/dev/zero of=disk bs=1M count=256 oflag=direct,dsync conv=notrunc; do :; done'
dd-read io timeout 6 sh -c 'while dd if=disk of=/dev/null bs=1M iflag=direct; do :; done'
sqlite-commits io yes 'CREATE TABLE IF NOT EXISTS t (x); INSERT INTO t VALUES (1);' | timeout 6 sqlite3 commits.db
compress-then-write mixed timeout 4 xz -T1 -c text >out; fio --name=w --filename=disk --size=256M --direct=1 --rw=write --bs=1M --runtime=3 --time_based
read-and-sort mixed for i in 1 2 3; do fio --name=r --filename=disk --size=256M --direct=1 --rw=read --bs=1M --runtime=1 --time_based; timeout 1.2 sort --parallel=1 -R text >/dev/null; done
END
}

run_programs() {
    local name class command id seed metric
    cd "$scratch" || return
    awk 'BEGIN { for (i = 0; i < 3e6; i++) print int(1e6 * rand()), "line", i }' >text
    dd if=/dev/urandom of=disk bs=1M count=256 conv=fsync status=none
    while read -r name class command; do
        for ((seed = 1; seed <= seeds; seed++)); do
            id=$(sbatch --parsable --wait --output=/dev/null "--job-name=$name" --mem=3G --wrap "$command; true" 2>/dev/null)
            await 30 "$sextant" classify "$id" &>/dev/null
            for metric in auto frechet euclidean lcss; do
                "$sextant" classify "$id" --metric "$metric" --json | jq -r '.runs[0].step_class'
            done | xargs echo "$name" "$class"
        done
    done < <(programs) | awk '
        $2 != $3 { print $1 " is " $2 ", and was taken for " $3 }
        { for (m = 3; m <= 6; m++) right[m] += $m == $2 }
        END { printf "Right of %d runs: auto %d, frechet %d, euclidean %d, lcss %d\n", NR, right[3], right[4], right[5], right[6] }'
    sqlite3 "$cluster/state/sextantd/sextant.db" "SELECT printf(
        'The sampler took %.2f%% of a core, and %.2f%% in its dearest step',
        100 * sum(sampler_seconds) / sum(seconds), 100 * max(sampler_seconds / seconds)) FROM usage"
}

bench_classes() {
    install_packages "${bench_packages[@]}"
    # /tmp may be in memory.
    scratch=$(mktemp -d -p "$top/build")
    on_cluster "$work/classes" --nodes fast:1x2 run_programs
    rm -r "$scratch"
}
