#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016

load ../common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    seq 40 | awk '{ print "item" $1 "\t" $1 }' >items
}

@test "every policy runs each item once, on workers numbered from 0" {
    for policy in auto feedback rbpa static; do
        sextant balance --jobs 3 --policy "$policy" --items items -- sh -c 'sleep 0.01; echo {} $SEXTANT_WORKER' >ran
        equal "$(cut -d' ' -f1 ran | sort)" "$(cut -f1 items | sort)"
        equal "$(cut -d' ' -f2 ran | sort -u | xargs)" "0 1 2"
    done
}

@test "an item arrives as one plain argument, in a shell's script too" {
    printf '%s\n' 'a b' "it's \"so\"" '$(touch made)' '`touch made`; touch made' '*' '{}' '-n' 'a\tb' >odd
    equal "$(sextant balance -j 1 --items odd -- printf '%s\n' {} | sort)" "$(sort odd)"
    for script in 'printf "%s\n" {}' 'printf "%s\n" "{}"' "printf '%s\n' '{}'" 'printf "%s\n" "$(printf %s {})"'; do
        equal "$(sextant balance -j 1 --items odd -- sh -c "$script" | sort)" "$(sort odd)"
    done
    [[ ! -e made ]]
}

@test "a list reads as people save it" {
    expected=$(cut -f1 items | sort)
    { printf '\xef\xbb\xbfMy parts\r\n\r\nName;Size\r\n' && sed 's/\t/;/; s/$/,5\r/' items; } >saved
    gzip -k items
    sed 's/.*/"&"/; s/\t/"\t"/' items >quoted
    { echo 'Size,Note,Path' && awk '{ print $2 ",\"a, b\"," $1 }' items; } >wider
    { printf 'name\tsize\tnote\n' && sed 's/$/\tlater/' items; } >noted
    for list in saved items.gz quoted wider noted; do
        equal "$(sextant balance -j 2 --items "$list" -- echo | sort)" "$expected"
    done
    tr '\t' , <items >commas
    refuses 1 "commas: line 1:" sextant balance -j 2 --items commas -- echo
    printf 'a\t1\nb\tlarge\n' >wrong
    refuses 1 "wrong: line 2: the size 'large'" sextant balance -j 2 --items wrong -- echo
    printf 'name,size\na,1\nname,size\nb,cost\n' >worded
    refuses 1 "worded: line 4: the size 'cost'" sextant balance -j 2 --items worded -- echo
    printf 'a\t1\nb\t2\nTotal\t3\n' >summed
    refuses 1 "summed: line 3 seems to be the others' total" sextant balance -j 2 --items summed -- echo
    refuses 1 "no such command" sextant balance -j 2 --items items -- no-such-program {}
    refuses 2 "needs a command" sextant balance --items items
}

@test "a failed item is named and fails the run, and --resume runs only that" {
    run -1 sextant balance -j 2 --items items --joblog log.csv -- sh -c 'echo {} >>ran; [ {} != item7 ]'
    contains "$output" "failed: item7"
    equal "$(wc -l <ran) $(wc -l <log.csv)" "40 41"
    run -0 sextant balance -j 2 --items items --joblog log.csv --resume -- echo {}
    equal "$output" item7
    refuses 1 "not a job log" sextant balance -j 2 --items items --joblog items -- true
}

@test "a retry goes to another worker" {
    run -0 --separate-stderr sextant balance -j 2 --items items --retries 1 --json -- \
        sh -c '[ {} != item7 ] || { echo $SEXTANT_WORKER >>tries; [ $(wc -l <tries) = 2 ]; }'
    holds "$output" '.done == 40 and .failed == 0 and (.workers | length == 2)'
    equal "$(sort tries | xargs)" "0 1"
}

@test "the item of a worker that dies goes to another" {
    run -0 sextant balance -j 2 --items items -- \
        sh -c 'if [ {} = item7 ] && mkdir once 2>/dev/null; then kill -9 $PPID; exec sleep 9; fi; echo {} >>ran'
    contains "$output" "has died"
    equal "$(sort -u ran)" "$(cut -f1 items | sort)"
}

@test "an item that cannot end in time is not started, and is named" {
    printf '%s\t%s\n' 0.1 1 0.2 2 0.3 3 600 6000 >timed
    run -1 sextant balance -j 1 --items timed --time-limit 0:30 -- sleep {}
    contains "$output" "not done: 600"
}

@test "a task with no daemon does a fixed share" {
    for task in 3 5; do
        SLURM_ARRAY_JOB_ID=9 SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=2 SLURM_ARRAY_TASK_MIN=3 \
            SLURM_ARRAY_TASK_MAX=5 SLURM_ARRAY_TASK_STEP=2 SEXTANT_CONF=none \
            sextant balance --items items -- echo 2>>said
    done >ran
    equal "$(sort ran)" "$(cut -f1 items | sort)"
    contains "$(cat said)" "fixed share"
}

@test "partition keeps each key's records together, and lists their sizes" {
    awk 'BEGIN { for (i = 0; i < 3000; i++) print "key" i % 97 "\t" i }' >records
    run -0 --separate-stderr sextant partition --workers 4 --output parts --json records
    is_empty "$stderr"
    holds "$output" '.partitions | length == 12 and (map(.records) | add == 3000)'
    equal "$(sort parts/part-*)" "$(sort records)"
    equal "$(for part in parts/part-*; do cut -f1 "$part" | sort -u; done | wc -l)" 97
    equal "$(cat parts/items.txt)" "$(stat --printf '%n\t%s\n' parts/part-*)"
    refuses 1 "--force" sextant partition --workers 4 --output parts records
}

@test "partition warns of a key that is too heavy, and only of that" {
    awk 'BEGIN { print "n,key"; for (i = 1000; i < 2000; i++) print i "," (i % 5 < 2 ? "\"a,b\"" : i + 1000) }' >records
    run -0 --separate-stderr sextant partition -n 4 -o parts -t , -k 2 --header records
    equal "${#stderr_lines[@]}" 1
    contains "$stderr" "'a,b' is too heavy to balance: it has 42%"
    equal "$(head -qn 1 parts/part-* | uniq)" n,key
}

@test "partition leaves nothing behind when it refuses" {
    refuses 1 "line 1: there is no tab" sextant partition -n 2 -o parts <<<"a,1"
    printf 'a\t1\nb\n' >short
    refuses 1 "short: line 2: there is no field 2" sextant partition -n 2 -o parts -k 2 short
    is_empty "$(ls -A parts)"
}

@test "skew prints the line to use, where balancing would help" {
    dump() {
        echo 'JobID|State|Elapsed|NodeList'
        for task in 0 1 2 3 4 5 6 7; do
            echo "5_$task|COMPLETED|00:$((task == 3 ? $1 : 10)):00|n$((task % 2))"
        done
    }
    holds "$(dump 50 | sextant skew --sacct - --json)" '.arrays[0].balance_gain_s == 2100'
    contains "$(dump 50 | sextant skew --sacct -)" "sbatch --array=0-7 --wrap 'sextant balance"
    lacks "$(dump 10 | sextant skew --sacct -)" balance
}
