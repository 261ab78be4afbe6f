# shellcheck shell=bash disable=SC2154
# Emulated pipelines: their inputs, how they are submitted, and how long they took.
#
# A folder of inputs holds `stages` (a line each: name, tasks, and parents or -) and two files for
# each task: STAGE.INDEX, its input, at 1 MB for a second of a fast node; and STAGE.INDEX.work, the
# milliseconds that it really takes there. That is off by 10%, which nobody knows in advance.

real_workflow=workflows/wfinstances/1000genome-chameleon-2ch-100k-001.json

# Lines of: name, parents, the spread of the sizes, and each task's mean seconds.
stages_of() {
    stage() {
        echo "$1 $2 $3 $(seq "$4" | sed "s/.*/$5/" | xargs)"
    }
    case $1 in
    chain)
        stage trim - 0.6 16 8
        stage align trim 0.6 16 8
        stage call align 0.6 16 8
        ;;
    fork-join)
        stage split - 0.1 1 3
        stage short split 0.6 12 6
        stage medium split 0.6 12 9
        stage long split 0.6 12 12
        stage join short,medium,long 0.1 1 4
        ;;
    map-reduce)
        stage map - 0.6 40 7
        stage reduce map 0.6 8 10
        ;;
    samples)
        stage align - 0.6 22 12
        ;;
    real) # Each program's tasks become an array, and all of it 390 s of work, like the others.
        jq -r '.workflow
            | def kind: sub("_ID[0-9]+$"; "");
              (.execution.tasks | map({(.id): .runtimeInSeconds}) | add) as $time
            | (390 / ($time | add)) as $scale
            | .specification.tasks | to_entries | group_by(.value.id | kind) | sort_by(.[0].key)[]
            | map(.value)
            | [(.[0].id | kind), ([.[].parents[] | kind] | unique | join(",") | sub("^$"; "-")), 0.25,
               ($time[.[].id] * $scale)] | join(" ")' "$data/$real_workflow"
        ;;
    esac
}

# make_inputs WORKLOAD SEED DIR [SCALE]
make_inputs() {
    local file bytes
    mkdir -p "$3"
    stages_of "$1" | awk -v state="$2" -v dir="$3" -v scale="${4:-1}" '
        # awk programs differ in rand(), so this has its own.
        function unit() { state = state * 48271 % 2147483647; return state / 2147483647 }
        function spread(sigma, radius) {
            radius = sqrt(-2 * log(unit()))
            return exp(sigma * radius * cos(6.283185307 * unit()) - sigma * sigma / 2)
        }
        BEGIN { for (i = 0; i < 5; i++) unit() }
        {
            print $1, NF - 3, $2 >(dir "/stages")
            for (i = 4; i <= NF; i++) {
                other = i + int(unit() * (NF - i + 1)); mean = $other; $other = $i
                seconds = scale * mean * spread($3); file = dir "/" $1 "." (i - 4)
                # Empty lines give all these files one size, which would otherwise hint at the time.
                work = sprintf("%d\n\n\n\n\n\n\n\n", 1000 * seconds * spread(0.1))
                printf "%s", substr(work, 1, 9) >(file ".work"); close(file ".work")
                printf "%d %s\n", 1e6 * seconds + 1, file
            }
        }' | while read -r bytes file; do
        truncate -s "$bytes" "$file"
    done
}

# The option that makes a job wait for the comma-separated stages, by the array `ids`.
dependency_on() {
    local parent list=
    [[ $1 != - ]] || return 0
    for parent in ${1//,/ }; do
        list+=${ids[$parent]}
    done
    echo "--dependency=afterok$list"
}

submit() {
    sbatch --parsable --output=/dev/null --time=10 "$@"
}

# As any user would. submit_plainly INPUTS LOG [hinted]; prints the last job's id.
submit_plainly() {
    local name tasks parents id options
    local -A ids
    while read -r name tasks parents; do
        mapfile -t options < <(dependency_on "$parents")
        ((tasks == 1)) || options+=("--array=0-$((tasks - 1))")
        [[ ${3:-} != hinted ]] || options+=("--sextant-input=$1/$name.$( ((tasks == 1)) && echo 0 || echo %a)")
        id=$(submit "--job-name=$name" "${options[@]}" "$top/contrib/benchmarks/task" "$1" "$name" "$2")
        ids[$name]=:$id
    done <"$1/stages"
    echo "$id"
}

# The expert knows the inputs' sizes and the nodes' speeds. Stages that can run together are shared
# out biggest first, each task to the slot where it would end first. Lines of: stage, parents,
# node type and indexes, in the order in which to submit them.
expert_choices() {
    (cd "$1" && stat -c '%n %s' -- *[0-9]) | awk '
        NR == FNR {
            level[$1] = 0; parents[$1] = $3
            for (i = split($3, list, ","); $3 != "-" && i > 0; i--)
                if (level[list[i]] >= level[$1]) level[$1] = level[list[i]] + 1
            next
        }
        { split($1, part, "."); print level[part[1]], $2, part[1], part[2], parents[part[1]] }
    ' "$1/stages" - | sort -k1,1n -k2,2nr | awk '
        BEGIN { split("fast mid slow", type); split("1 0.6 0.35", speed); level = -1 }
        $1 != level { level = $1; for (s = 0; s < 12; s++) busy[s] = 0 }
        {
            for (s = 0; s < 12; s++) {
                end = busy[s] + $2 / speed[int(s / 4) + 1]
                if (s == 0 || end < first) { first = end; best = s }
            }
            busy[best] = first; key = $3 " " $5 " " type[int(best / 4) + 1]
            if (!(key in indexes)) order[++groups] = key
            indexes[key] = indexes[key] " " $4
        }
        END { for (g = 1; g <= groups; g++) print order[g] indexes[order[g]] }'
}

submit_expertly() {
    local line options id
    local -A ids
    while read -ra line; do
        mapfile -t options < <(dependency_on "${line[1]}")
        id=$(submit "--job-name=${line[0]}" "--constraint=${line[2]}" "--array=0-$((${#line[@]} - 4))" \
            "${options[@]}" "$top/contrib/benchmarks/task" "$1" "${line[0]}" "$2" "${line[@]:3}")
        ids[${line[0]}]+=:$id
    done < <(expert_choices "$1")
    echo "$id"
}

task_count() {
    awk '{ n += $2 } END { print n }' "$1/stages"
}

# run_pipeline INPUTS LOG plain|hinted|expert. Waits for the end. LOG gets a line for each task,
# LOG.job the last job's id, and LOG.eta, where there is a daemon, what it foresaw and when.
run_pipeline() {
    local total deadline=$((SECONDS + 1500))
    total=$(task_count "$1")
    : >"$2"
    echo "$EPOCHREALTIME" >"$2.submitted"
    if [[ $3 == expert ]]; then
        submit_expertly "$1" "$2"
    elif [[ -e $1/samples.csv ]]; then
        submit_samples "$1" "$2" "$3"
    else
        submit_plainly "$1" "$2" "$3"
    fi >"$2.job"
    [[ ! -e $SEXTANT_CONF ]] ||
        sextant eta --json "$(<"$2.job")" | jq -r '"\(.remaining_s.p50) \(.remaining_s.p90) \(now)"' >"$2.eta"
    until (($(wc -l <"$2") >= total)); do
        ((SECONDS < deadline)) || die "the pipeline in $2 did not end"
        sleep 1
    done
    sleep 1
    [[ $(cut -d' ' -f1,2 "$2" | sort -u | wc -l) == "$total" && $(wc -l <"$2") == "$total" ]] ||
        die "a task in $2 did not run exactly once"
}

# From just before the first sbatch to the last task's end.
makespan() {
    awk -v from="$(<"$1.submitted")" '$5 > end { end = $5 } END { printf "%.1f\n", end - from }' "$1"
}

# A time that no schedule beats, even with the real run times known and no delays.
ideal_makespan() {
    local name tasks parents i
    while read -r name tasks parents; do
        for ((i = 0; i < tasks; i++)); do
            echo "$name $i $parents $(<"$1/$name.$i.work")"
        done
    done <"$1/stages" | jq -Rn '{noise: "none", tasks: [inputs | split(" ") | {id: "\(.[0]).\(.[1])",
        array: .[0], after: (.[2] | split(",") - ["-"]), runtime: (.[3] | tonumber / 1000)}]}' |
        "$prefix/bin/sextant" plan - --nodes fast:2x2@1,mid:2x2@0.6,slow:2x2@0.35 --algorithm heft --json |
        jq '.lower_bound_s * 10 | round / 10'
}
