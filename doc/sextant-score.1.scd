sextant-score(1)

# NAME

sextant-score - score jobs, diagnose skew, report waste and import history

# SYNOPSIS

*sextant score* [*--model* _name_|_file_] [*--detail*] [*--json*] _jobs_++
*sextant score* [*--model* _name_|_file_] *--metrics* _file_ | *--show-model*++
*sextant skew* [*--json*] _jobs_++
*sextant report* [*--by* _key_] [*--limit* _n_] [*--csv*|*--json*] [*--html* _file_] _jobs_++
*sextant import* [*--json*] _jobs_

# JOBS

Job ids, or sacct's filters: *-a*, *-A*, *-E*, *-j*, *-M*, *-N*, *-q*, *-r*, *-s*, *-S*, *-u* and
*--name*. With neither, your jobs of today. A job that is named by id is compared
with its user's runs of the same name in the last 30 days.

*--sacct* _file_
	Reads saved output of sacct, perhaps gzipped; - is stdin. Job ids choose
	among its jobs.

*--fields* _a_,_b_,...
	Names the columns of a file that has no header.

*--skip-bad-rows*
	A row that cannot be read is named by its line, and stops the command.
	With this, it is named and left out.

Only *import* needs the daemon.

# SCORE

Gives each job that has ended a score from 0 to 1, printed out of 100. For up to
four jobs, or with *--detail*, it shows where the points went and the options of
sbatch that would win them back.

Those options are for running the same work again. A smaller request is named
only if the job ran to its end. For an array's task, all tasks must have done so,
and it covers the neediest.

*--model* is *default*, *spark* or a file. *--show-model* prints a model's weights and,
for a built-in one, a file to start from.

*--metrics* scores a CSV file with a column _id_, and a column from 0 to 1 for each
criterion. An empty cell was not measured. Columns _idle_ratio_ and _iowait_ratio_
give the class.

## Model files

```
[score]                    # the first group is the whole score
resources / outcome = 2    # twice as important; from 1/9 to 9

[resources]
cpu = 0.6                  # or weights, which are scaled to sum to 1
memory = 0.4

[resources: io]            # replaces [resources] for I/O-bound jobs
cpu = 0.3
memory = 0.7
```

A name that has no group is a criterion. Accounting measures _outcome_, _cpu_,
_memory_, _time_, _gpu_, _io_, _balance_ and _speed_. A group has up to 15 members, and
judges every pair of them or none. Judgements whose consistency ratio is 0.1 or
more are refused, and the one that the others contradict most is named.

# SKEW

For each array, tells heavy inputs from a slow node, names them, and says how much
longer they made its longest task. The cause is _none_, _data_, _node_, _both_ or
_unknown_.

# REPORT

Sums the CPU-hours, GiB-hours and GPU-hours that jobs were given, and the part that they
did not use. *--by* is _user_, _account_, _partition_ or _name_; without it there is a row
for each job or array. Hours whose use was not measured count as neither used nor
wasted.

It lists the ten changes that would have freed the largest share of a resource. A
change covers one user's jobs of one name and request, at least three of which
ran to their end. It asks for enough for the neediest job of that name, and is
left out if one ran out of the resource or its use is unknown. Options that are
listed together must be changed together. *--mem* replaces any *--mem-per-cpu* in the
script.

In CSV, a text that a spreadsheet would take for a formula begins with an
apostrophe.

# IMPORT

Adds jobs that have ended to the daemon's history. It is for root, Slurm's user
and the daemon's user. Importing a job again changes nothing, provided that its
start time reads the same.

Accounting has no scripts, so an imported job is known by its name alone, and the
names _wrap_ and _sbatch_ teach nothing. A job needs a state, a run time, and a UID
or a user that exists here.

# EXAMPLES

```
sextant score 1234
sextant skew 1240
sextant report -a -S now-30days --by user --html waste.html
sacct -P -o ALL -S 2026-01-01 | sextant report --sacct - --csv
```
