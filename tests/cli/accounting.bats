#!/usr/bin/env bats
# shellcheck disable=SC2154
# The reader of sacct's output.

load ../common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >clean <<'END'
JobID|JobName|User|State|AllocCPUS|NTasks|Elapsed|Timelimit|TotalCPU|ReqMem|MaxRSS|NodeList|AllocTRES
7|mesh, fine|ann|COMPLETED|2||00:10:00|01:00:00|15:00.500|2.50G||n[1,3]|billing=2,cpu=2,gres/gpu=1,mem=2560M
7.0|solve||COMPLETED|2|2|00:10:00||15:00.500||512M|n[1,3]|cpu=2,mem=2560M
8_1|scan|bob|CANCELLED by 5|1||13:00:00|1-00:00:00|00:00:30|1G||n2|billing=1,cpu=1,mem=1G
END
}

score() {
    sextant score --json --sacct "$@"
}

@test "each case gives its answer" {
    for case in "$top"/tests/cases/sacct/*/; do
        echo "$case"
        words=$(jq -r '.error_mentions // [] | .[]' "$case/expect.json")
        if [[ $words ]]; then
            refuses 1 "$words" score "$case"/input.*
            continue
        fi
        # shellcheck disable=SC2016
        holds "$(score "$case"/input.* | jq -s . - "$case/expect.json")" '
            .[0].jobs as $jobs | .[1].count == ($jobs | length) and all(.[1].jobs[]; . as $wanted
                | [$jobs[] | select(.id == $wanted.id and ($wanted.cluster // .cluster) == .cluster)]
                | length == 1 and (.[0] as $job | $wanted | to_entries | all(.key as $key | ($job | has($key)) and
                    if [.value, $job[$key] | numbers] | length == 2 then .value - $job[$key] | fabs < 0.0001
                    else .value == $job[$key] end)))'
    done
}

@test "the public dumps read, with their stated counts" {
    need_data sacct
    fields() {
        sed -n 's/^Fields: //p' "$data/sacct/$1/SOURCE.txt"
    }
    count() {
        score "$@" | jq '.jobs | length'
    }
    equal "$(count "$data/sacct/habrok/sacct.txt" --fields "$(fields habrok)")" 100
    equal "$(count "$data/sacct/reportseff/sacct.txt")" 15
    equal "$(count "$data/sacct/xdmod/phillips.txt.gz" --fields "$(fields xdmod)")" 4285
    equal "$(count "$data/sacct/xdmod/pozidriv.txt.gz" --fields "$(fields xdmod)")" 11704
    for file in "$data"/sacct/sarc/*.json; do
        holds "$(score "$file")" '.jobs | length == 1 and .[0].cpu_s == null and .[0].mem_req_bytes > 0'
    done
}

@test "a dump reads alike in each form that sacct or a spreadsheet gives it" {
    expected=$(score clean)
    holds "$expected" '.jobs[0] | .cpu_s == 900.5 and .mem_peak_bytes == 1073741824 and .gpus == 1'
    while read -r change; do
        echo "$change"
        sed -E "$change" clean >other
        equal "$(score other)" "$expected"
    done <<'END'
s/$/|/
s/\|/\t/g
s/\|/,/g
s/\|/ ## /g
s/\|/XX/g
s/\|/;/g; s/(00|2)\.(50)/\1,\2/g; s/^7\.0/7,0/
s/^7\.0/7/
s/\|/","/g; s/.*/"&"/
/,/s/.*/"&"/
1s/.*/\U&/; s/$/\r/
1s/^/Jobs of March, by JobID\n\n/; s/$/\n||||/
s/\|00:10:00/|12:10:00 AM/; s/\|13:00:00/|1:00:00 PM/; s/\|01:00:00/|1:00:00/
1h; 3G
1s/Elapsed/ElapsedRaw/; s/\|00:10:00/|600/; s/\|13:00:00/|46,800/
END
    equal "$(tail -n +2 clean | score - --fields "$(head -n 1 clean | tr '|' ,)")" "$expected"
}

@test "a row that cannot be read is named by its line" {
    while IFS='#' read -r message change; do
        sed -E "$change" clean >other
        refuses 1 "other: line 4: $message" score other
    done <<'END'
Elapsed cannot be '0.54'#4s/13:00:00/0.54/
State cannot be 'DONE'#4s/CANCELLED by 5/DONE/
it has 3 fields for 13 columns#4s/\|CANC.*//
JobID '8.1E+07' was rounded#4s/^8_1/8.1E+07/
this step's job has no row#4s/^8_1/9.batch/
END
    sed '2s/|COMPLETED.*//; 3d' clean >other
    run -0 --separate-stderr score other --skip-bad-rows
    contains "$stderr" "line 2 is left out"
    holds "$output" '[.jobs[].id] == ["8_1"]'
}

@test "what is no dump is refused" {
    : >empty
    refuses 1 "empty: it is empty" score empty
    tail -n +2 clean >headless
    refuses 1 "name the columns with --fields" score headless
    refuses 1 "'Jobb' is not one of sacct's fields" score headless --fields Jobb,State
    echo '{"jobs": [{"job_id": 1}, ' >cut.json
    refuses 1 "not valid JSON" score cut.json
    refuses 1 "clean has no job 9" score clean 9
    refuses 2 "filters go to sacct" score clean --user ann
}

@test "any subset of fields with a JobID reads, and the rest is unknown" {
    holds "$(printf 'JobID\n5\n' | score -)" '.jobs[0] | .id == "5" and .score == null and .cpus == null and .criteria == {}'
    holds "$(printf 'JobIDRaw|NCPUS|ElapsedRaw|TimelimitRaw\n5|2|60|2\n' | score -)" '.jobs[0].time_efficiency == 0.5'
    holds "$(printf 'JobID|ReqMem|NCPUS\n5|2147486448Mn|2\n' | score -)" '.jobs[0].mem_req_bytes == 5600 * 1048576'
    holds "$(printf 'JobID|NCPUS|MaxRSS\n5|8|\n5.0|8|1G\n' | score -)" '.jobs[0].mem_peak_is_lower_bound'
}

@test "without Elapsed, the run time allows for suspension and time zones" {
    cases=$top/tests/cases/commands
    holds "$(score "$cases/suspended-without-elapsed.txt")" '.jobs[0].elapsed_s == 3600'
    holds "$(score "$cases/time-zone-offset.txt")" '.jobs[0].elapsed_s == 3600'
    holds "$(printf 'JobID|NCPUS|CPUTime\n5|4|04:00:00\n' | score -)" '.jobs[0].elapsed_s == 3600'
}

@test "a killed step's CPU time includes its children's" {
    killed=$top/tests/cases/commands/killed-step-cpu.txt
    holds "$(score "$killed")" '.jobs[0].cpu_s == 108000'
    holds "$(sed -E 's/TIMEOUT|CANCELLED/COMPLETED/' "$killed" | score -)" '.jobs[0].cpu_s == 0.05'
}

@test "a script in SubmitLine may hold delimiters and line breaks, in any column" {
    holds "$(score "$top/tests/cases/commands/script-in-submitline.txt")" '[.jobs[].cpu_s] == [3600, 540]'
    printf 'JobID|State|SubmitLine\n5|FAILED|sbatch --wrap a | b\nc | d\n6|COMPLETED|sbatch x\n' >last
    holds "$(score last)" '[.jobs[].state] == ["FAILED", "COMPLETED"]'
}

@test "two faulty rows are not joined into one" {
    printf 'JobID|State|JobName|Elapsed\n5|FAILED|a|soon\n6|DONE|b|00:01:00\n7|FAILED|c|00:01:00\n' >other
    run -0 --separate-stderr score other --skip-bad-rows
    contains "$stderr" "line 2 is left out"
    contains "$stderr" "line 3 is left out"
    holds "$output" '[.jobs[].id] == ["7"]'
}
