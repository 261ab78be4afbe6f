#!/usr/bin/env bats
# shellcheck disable=SC2154
# Who may tell the daemon what, the site's own jobcomp plugin, and the cluster script.

load cluster

setup_file() {
    records=$(mktemp)
    export records
    start_cluster --nodes fast:1x2 --set "JobCompLoc=$records" --set PrivateData=nodes \
        --set-sextant 'jobcomp = jobcomp/filetxt'
}

over_tcp() {
    socat -t 2 - "TCP:127.0.0.1:$(sed -n 's/^port = //p' "$SEXTANT_CONF"),shut-none" | tr -d '\0'
}

@test "the site's own jobcomp plugin still gets every job" {
    id=$(submit chained task 0.1)
    drain
    contains "$(<"$records")" "JobId=$id "
    rm "$records"
}

@test "TCP needs a munge credential that was made for Sextant" {
    contains "$(frame '{"protocol": 1, "type": "status"}' | over_tcp)" '"error":"munge'
    credential=$(munge --socket="$cluster/run/munge.socket" --string=other)
    contains "$(frame "{\"credential\": \"$credential\"}" | over_tcp)" "not made for Sextant"
}

@test "only slurmctld may report, even for a user with a good credential" {
    credential=$(munge --socket="$cluster/run/munge.socket" --string="sextant client 0123456789abcdef")
    answer=$({ frame "{\"credential\": \"$credential\"}" && frame '{"protocol": 1, "type": "reports"}'; } | over_tcp)
    contains "$answer" "only slurmctld may send 'reports'"
}

@test "a message that is too long or malformed ends only its own connection" {
    equal "$(printf '\xff\xff\xff\xff' | over_tcp)" ""
    equal "$(frame '[1,' | over_tcp)" ""
    sextant status
}

@test "clients that say nothing, or half a message, stall nobody" {
    for _ in $(seq 40); do
        { printf '\x00\x00\x01' && sleep 4; } | over_tcp 3>&- &
        idlers+=($!)
    done
    sextant status
    id=$(submit served --array=0-1 --sextant-runtime=0:02 task 2)
    holds "$(sextant eta --json "$id")" '.stages[0].name == "served"'
    wait "${idlers[@]}"
}

@test "a user can neither teach the daemon nor pause it" {
    need_root
    for type in usage import probe pause snapshot advice; do
        frame "{\"protocol\": 1, \"type\": \"$type\"}" >request
        contains "$(as_other_user socat -t 1 - "UNIX:$cluster/run/sextantd.socket,shut-none" <request | tr -d '\0')" '"error":"only '
    done
}

@test "a user learns nothing of another's pipeline" {
    need_root
    id=$(submit private --array=0-1 task 5)
    cp "$prefix/bin/sextant" .
    refuses 1 "you have no job $id" as_other_user ./sextant eta "$id"
    refuses 1 "you have no job 999999" sextant eta 999999
    holds "$(sextant eta --json "${id}_1")" '.stages[0].name == "private"'
}

@test "nodes that Slurm hides from a user are not listed" {
    need_root
    await 20 plugin_reports
    cp "$prefix/bin/sextant" .
    refuses 1 PrivateData as_other_user ./sextant nodes --members
    contains "$(sextant nodes --members)" fast1
}

@test "the cluster listens on loopback only, and refuses to start twice" {
    for file in "$cluster"/run/*.pid; do
        ss -Hltnp | grep "pid=$(<"$file")," | awk '{ print $4 }'
    done >addresses
    equal "$(cut -d: -f1 addresses | uniq -c | xargs)" "4 127.0.0.1"
    refuses 1 "a cluster is running" "$top/contrib/cluster" up "$cluster"
    refuses 2 "TYPE:COUNTxCPUS" "$top/contrib/cluster" up --nodes fast:2 "$work/other"
}

@test "the stock cluster differs only by Sextant's lines, and down leaves nothing running" {
    other="$work/a folder with spaces"
    "$top/contrib/cluster" up --stock --nodes fast:1x2 --set "JobCompLoc=$records" \
        --set PrivateData=nodes "$other"
    SLURM_CONF=$other/slurm.conf sbatch -o /dev/null --wrap "echo \$\$ >job.pid; exec sleep 300"
    await 20 test -s job.pid
    pids=$(cat "$other"/run/*.pid job.pid | xargs)
    "$top/contrib/cluster" down "$other"
    equal "$(ps -o stat= -p "$pids" | grep -v Z)" ""
    plain() {
        sed -E 's/Port=[0-9]+//; s|/tmp/sextant[^/]*(/d)?||' "$1"
    }
    equal "$(diff <(plain "$other/slurm.conf") <(plain "$SLURM_CONF") | sed -n 's/^[<>] \([A-Za-z]*\)=.*/\1/p' | xargs)" \
        "PluginDir JobSubmitPlugins JobCompType"
}
