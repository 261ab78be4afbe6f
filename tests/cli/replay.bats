#!/usr/bin/env bats
# shellcheck disable=SC2154
# sextant replay, on logs in SWF and from sacct.

load ../common

# swf_row ID SUBMIT WAIT RUN CPUS LIMIT STATUS [USER]
swf_row() {
    echo "$1 $2 $3 $4 $5 -1 -1 $5 $6 -1 $7 ${8:-1} 1 -1 1 -1 -1 -1"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    {
        echo '; MaxProcs: 4'
        swf_row 1 0 0 100 2 600 1
        swf_row 2 50 70 0 4 600 -1
        swf_row 3 200 0 600 1 600 0
        swf_row 4 210 30 -1 1 600 5
        swf_row 5 220 -1 40 1 -1 1 -1
        swf_row 6 -1 0 10 1 600 1
        swf_row 7 900 0 -1 1 600 1
        swf_row 8 950 5 20 1 600 2
    } >log.swf
    cat >dump <<'END'
JobID|Cluster|JobName|User|State|Submit|Eligible|Start|End|Elapsed|Timelimit|AllocCPUS|NNodes|NTasks|NodeList|ReqMem|MaxRSS
10_0|a|scan|nobody-here|COMPLETED|2025-03-01T08:00:00|2025-03-01T08:00:00|2025-03-01T08:05:00|2025-03-01T08:15:00|00:10:00|01:00:00|1|1||n1|4G|
10_0.batch|a|batch||COMPLETED|2025-03-01T08:05:00|2025-03-01T08:05:00|2025-03-01T08:05:00|2025-03-01T08:15:00|00:10:00||1|1|1|n1||1G
10_1|a|scan|nobody-here|RUNNING|2025-03-01T08:00:00|2025-03-01T08:00:00|2025-03-01T08:05:00|Unknown|09:00:00|1-00:00:00|1|1||n1|4G|
10_[2-9]|a|scan|nobody-here|PENDING|2025-03-01T08:00:00|Unknown|Unknown|Unknown|00:00:00|01:00:00|1|1||None assigned|4G|
11|a|mesh|ann|REQUEUED|2025-03-01T09:00:00|2025-03-01T09:00:00|2025-03-01T09:00:00|2025-03-01T09:30:00|00:30:00|01:00:00|8|2||n[1-2]|4G|
11|a|mesh|ann|COMPLETED|2025-03-01T09:30:00|2025-03-01T09:32:00|2025-03-01T09:40:00|2025-03-01T10:20:00|00:40:00|01:00:00|8|2||n[1-2]|4G|
12|a|mesh|ann|CANCELLED by 5|2025-03-01T11:00:00|2025-03-01T11:00:00|2025-03-01T11:10:00|2025-03-01T11:10:00|00:00:00|01:00:00|8|2||None assigned|4G|
12|b|mesh|ann|TIMEOUT|2025-03-01T11:00:00|2025-03-01T11:00:00|2025-03-01T11:00:00|2025-03-01T12:00:10|01:00:10|01:00:00|1|1||m1|4G|
END
}

# Prints the JSON report and the predictions.
replay() {
    sextant replay --json --predictions rows.csv "$@" && cat rows.csv
}

@test "each job of an SWF file has a row, and what does not count is named" {
    report=$(sextant replay --json --predictions rows.csv log.swf)
    equal "$(head -1 rows.csv)" id,runtime_p50_s,runtime_p90_s,advised_time_s,wait_p50_s,wait_p90_s
    equal "$(cut -d, -f1 rows.csv | xargs)" 'id 1 2 3 4 5 7 6'
    equal "$(tail -1 rows.csv)" 6,,,,,
    equal "$(awk -F, '$1 ~ /^[1-47]$/ && $2 > 0 && $2 <= $3 && $3 <= 600' rows.csv | wc -l)" 5
    holds "$report" '.jobs == 7 and .counted == 4 and .without.wait == 1 and .without.user == 1'
    holds "$report" '.left_out | [.partial_record, .no_time, .never_started, .no_runtime] == [1,1,1,1]'
    holds "$report" '.memory.sextant.accuracy == null and .planning_verdict == "unknown"'
    contains "$(sextant replay log.swf)" 'Cancelled before they started       1  4'
}

@test "a log reads the same however it was saved" {
    expected=$(replay log.swf)
    gzip <log.swf >packed
    tac log.swf >reversed
    sed 's/$/\r/; s/ /\t/g; 3G' log.swf >windows
    sed '1s/.*/"&",,,\nJob,Submit,Wait/; 1!s/ /,/g' log.swf >spreadsheet
    for file in packed reversed windows spreadsheet; do
        equal "$(replay $file)" "$expected"
    done
    equal "$(replay - <log.swf)" "$expected"
    gzip <dump >packed
    equal "$(replay packed)" "$(replay --sacct dump)"
}

@test "sacct's arrays, requeues, clusters and unfinished jobs are replayed" {
    report=$(sextant replay --json --predictions rows.csv dump)
    equal "$(cut -d, -f1 rows.csv | xargs)" 'id 10_0 10_1 10_[2-9] 11 12 12'
    holds "$report" '[.jobs, .counted, .clusters, .users, .deferred] == [7, 3, 2, 2, 1]'
    holds "$report" '.left_out | [.unfinished, .interrupted, .never_started] == [2, 1, 1]'
    holds "$report" '.memory.request | .jobs == 1 and .accuracy == 0.25'
    holds "$report" '.long_wait.last_three | .jobs == 1 and .median_error_s == 300'
    holds "$report" '.planning_reasons | [.array, .several_nodes, .alone | .jobs] == [1, 1, 1]'
}

@test "a dump with few columns is replayed, unless it has no times" {
    grep -v batch dump | cut -d'|' -f1,8,9 >few
    holds "$(sextant replay --json few)" '.counted >= 3 and .wait.sextant.jobs == 0'
    cut -d'|' -f1,5,10 dump >timeless
    refuses 1 'takes Submit, Start and End' sextant replay timeless
}

@test "filters go to sacct, which is asked for every attempt" {
    mkdir bin
    printf '#!/bin/sh\necho "$@" >arguments\ncat dump\n' >bin/sacct
    chmod +x bin/sacct
    equal "$(PATH=$PWD/bin:$PATH replay -a -S now-90days)" "$(replay dump)"
    contains "$(cat arguments)" '-a -S now-90days --duplicates'
}

@test "bad input is refused with its line, or counted" {
    echo '9 1000 0 12 x -1 -1 1 600 -1 1 1 1 -1 1 -1 -1 -1' >>log.swf
    echo '10 1000 0' >>log.swf
    refuses 1 "log.swf: line 10: field 5 is 'x'" sextant replay log.swf
    holds "$(sextant replay --json --skip-bad-rows log.swf)" '.left_out.bad_row == 2 and .jobs == 7'
    head -1 log.swf >empty
    refuses 1 'empty has no jobs' sextant replay empty
    refuses 1 'cannot write' sextant replay dump --predictions absent/rows.csv
    refuses 2 'would write over the log' sextant replay dump --html ./dump
}

@test "the page has the report, and needs no other file" {
    for job in $(seq 200); do
        swf_row "$job" $((job * 1000)) 0 $((job % 7 * 50 + 10)) 1 600 1
    done >long.swf
    text=$(sextant replay long.swf --html page.html)
    for words in 'would gain little here' '(an estimate)' 'The last three' 'Submitted alone'; do
        contains "$text" "$words"
        contains "$(cat page.html)" "$words"
    done
    run -1 grep -E 'src=|href=|url\(' page.html
}

# Job 2 is reserved 3 of the 4 CPUs at 100 s. Job 3 takes the spare one, job 4 would delay job 2, and
# job 5 ends in time. So the waits are 0, 99, 0, 197 and 0 s.
@test "EASY backfills only what does not delay the first job" {
    {
        echo '; MaxProcs: 4'
        swf_row 1 0 0 100 2 100 1
        swf_row 2 1 0 100 3 100 1
        swf_row 3 2 0 500 1 500 1
        swf_row 4 3 0 5 1 500 1
        swf_row 5 4 0 50 1 96 1
        swf_row 6 5 0 50 5 60 1
    } >easy.swf
    holds "$(sextant replay --easy --json easy.swf)" \
        '[.jobs, .left_out, .mean_wait_s, .mean_bounded_slowdown] == [5, 1, 59.2, 5.038]'
    refuses 1 MaxProcs sextant replay --easy dump
}

# Jobs 1 and 2 end together. Job 4 gets the first one's CPU, as job 3 does not fit yet.
@test "EASY tries the queue after each of two ends, unless both are at their limits" {
    for limit in 500 100; do
        {
            echo '; MaxProcs: 2'
            swf_row 1 0 0 100 1 $limit 1
            swf_row 2 0 0 100 1 $limit 1
            swf_row 3 0 0 100 2 100 1
            swf_row 4 0 0 20 1 20 1
        } >easy.swf
        waits+=("$(sextant replay --easy --json easy.swf | jq '4 * .mean_wait_s')")
    done
    equal "${waits[*]}" '220 300'
}

@test "EASY gives KTH's published slowdown" {
    need_data traces/kth-sp2.swf.gz
    holds "$(sextant replay --easy --json "$data/traces/kth-sp2.swf.gz")" \
        '.mean_bounded_slowdown / 92.6 | . > 0.97 and . < 1.03'
}
