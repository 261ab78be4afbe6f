sextant(1)

# NAME

sextant - learn from a Slurm cluster's history how long jobs take, and where

# SYNOPSIS

*sextant* _command_ [_option_...] [_argument_...]

# COMMANDS

*plan* _file_
	Plans a workflow file on unlike nodes. See *sextant-plan*(1).

*score*, *skew*, *report*, *import*
	Work from Slurm's accounting. See *sextant-score*(1).

*advise*, *predict*, *classify*, *probe*, *nodes*
	Say what kind of job it is, and where it runs best. See *sextant-advise*(1).

*balance*, *partition*
	Share out skewed work. See *sextant-balance*(1).

*eta* [*--watch*] [*--json*] _jobid_
	Says when the pipeline that holds the job will end, as p50 and p90, with
	each stage's progress and the critical path. The end is unknown while a
	stage has neither history nor *--sextant-runtime*, and while a task is
	held. Tasks that run only after a failure are not counted. *--watch*
	asks again every few seconds until the pipeline has ended.

*gantt* [*--html* _file_] [*--svg* _file_] [*--compare* _file_] [*--json*] _jobid_
	Charts the pipeline's run below its first plan. *--compare* shows another
	run, saved with *--json*, in place of the plan.

*status* [*--json*|*--prometheus*]
	Shows the daemon's health, how long Sextant holds slurmctld's lock, and
	what pipelines have gained.

*doctor* [*--slurm-conf* _file_] [*--local*] [*--json*]
	Checks slurm.conf as it is on disk, plugstack.conf, sextant.conf, the
	plugins' release, the daemon and its rights in accounting, and prints the
	lines to add or change.
	Unless *--local*, root and Slurm's user also check that each node has the
	folders of PluginDir. It exits with 1 on a fault, and not for a plugin
	that is merely off.

*pause*, *resume*
	Leave every job to Slurm, and act again. A pause outlasts a restart.

All that concerns a job's id or the cluster, but for *score*, *skew* and *report*,
needs *sextantd*(8). The admins are root, Slurm's user and the daemon's user. Only
they can pause, and only they and a job's owner can ask about the job.

With *--json*, stdout is one JSON object. Times are seconds, sizes are bytes, and
what is unknown is null. In *gantt*'s, times count from the epoch.

# OPTIONS OF SBATCH

All are optional, and work on #SBATCH lines. Unless it is asked, sbatch prints
advice only to a terminal, and once a minute for each kind of job.

*--sextant*=off|advise|apply
	*off* leaves the job alone, and learns nothing of its kind. *advise* only
	prints advice, on a terminal or not. *apply* plans an array or a dependent job, and steers any
	other to its best node type. Without the option, arrays and dependent jobs
	are planned, and *submit* in *sextant.conf*(5) decides the rest.

*--sextant-deadline*=_time_
	The longest acceptable run time, for the advice.

*--sextant-runtime*=_time_
	A typical task's run time, written as for *--time*. It counts until the job
	has a history.

*--sextant-input*=_pattern_
	Each task's input. In a path, %a is the task's index, and %3a the same
	padded with zeros. @_file_ lists a path on each line, from the array's
	first index on; an empty line is a task of unknown size. A folder counts
	as the sum of its files. An array that follows by *aftercorr* takes over
	the sizes.

	sbatch measures the inputs, as the user. If it finds none, needs over 5
	seconds, or finds over about 60,000, it submits the job without the hint. It
	says so on a terminal, or if it was asked for advice.

A task that waits for its plan shows the reason *SextantPlan* in *squeue*. Slurm
changes that to *BeginTime* for a moment at each of its cycles. Every pending
task that follows a plan says so in its *SystemComment*.

# ENVIRONMENT

*SEXTANT_ADVICE*
	*always* has sbatch print advice for each job, on a terminal or not. *never*
	keeps it silent. 1, yes and on, and 0, no and off, work too. The job does
	not inherit the variable.

*SEXTANT_CONF*
	The configuration file. See *sextant.conf*(5).

*NO_COLOR*
	Turns colour off.

# EXIT STATUS

0 on success, 1 on a refusal, 2 on wrong usage.

# EXAMPLE

```
map=$(sbatch --parsable --array=0-99 --sextant-input=in/%a.gz map.sh)
sbatch --dependency=afterok:$map merge.sh
sextant eta --watch $map
sextant gantt --html run.html $map
```
