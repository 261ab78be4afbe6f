#!/usr/bin/env bats
# shellcheck disable=SC2154
# What users may see, the site's own jobcomp plugin, and the cluster script.

load cluster

setup_file() {
    records=$(mktemp)
    export records
    start_cluster --nodes fast:1x2 --set "JobCompLoc=$records" --set PrivateData=nodes \
        --set-sextant 'jobcomp = jobcomp/filetxt'
}

@test "the site's own jobcomp plugin still gets every job" {
    id=$(submit chained task 0.1)
    drain
    contains "$(<"$records")" "JobId=$id "
    rm "$records"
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
    is_empty "$(ps -o stat= -p "$pids" | grep -v Z)"
    plain() {
        sed -E 's/Port=[0-9]+//; s|/tmp/sextant[^/]*(/d)?||' "$1"
    }
    equal "$(diff <(plain "$other/slurm.conf") <(plain "$SLURM_CONF") | sed -n 's/^[<>] \([A-Za-z]*\)=.*/\1/p' | xargs)" \
        "PluginDir JobSubmitPlugins JobCompType"
}
