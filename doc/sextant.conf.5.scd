sextant.conf(5)

# NAME

sextant.conf - configuration of Sextant's daemon, plugins and commands

# DESCRIPTION

The file is $SEXTANT_CONF, or else the first sextant.conf beside $SLURM_CONF, in
/etc/slurm, or in the installation's own etc. Lines are _key_ = _value_, and # starts
a comment. Letter case and underscores in keys do not matter.

A fault stops *sextantd*(8). A plugin logs it, and uses the default for that key.

# KEYS

*host* (localhost), *port* (6821)
	Where commands find the daemon.

*listen*
	The address that the daemon listens on, if not that of *host*.

*socket* (/run/sextant/sextantd.sock)
	Where slurmctld's plugins find the daemon. Its folder must exist.

*user* (sextant), *slurm_user* (slurm)
	The users that sextantd and slurmctld run as, by name or number.

*munge_socket*
	munged's socket, if it is not munge's default.

*state_dir* (/var/lib/sextant)
	The database's folder, on a local disk.

*history_days* (180)
	How long a job is remembered after it was recorded or imported. An imported
	job is forgotten no later than the next job of its kind.

*jobcomp*
	The site's own JobCompType, such as filetxt. It gets every record, and
	JobCompLoc, as before.

*shadow* (no)
	Whether Sextant only learns, and reports what it would have gained.

*submit* (advise)
	For a job with no *--sextant*: *off* prints nothing, *advise* prints advice
	to a terminal, and *apply* also steers it to its best node type.

*always_print* (no)
	Whether sbatch prints advice though its stderr is not known to be a terminal.
	It is for sites with no SPANK plugin, and breaks programs that read that
	stderr. Snakemake gets none.

*aim* (soonest)
	The best type is where the job is done *soonest*, with its wait in the
	queue, or *cheapest* within its deadline.

*trials* (4)
	How often a kind of job may be sent to an untried type.

*price.*NAME
	The price of a whole node for an hour. NAME is a type as *sextant nodes*
	shows it, or a feature or partition of one. The default is the node's
	billing by TRESBillingWeights.

*type.*NAME
	Nodes that form a type of that name, as in type.big = a[01-04],b1.

*sampling* (yes)
	Whether the SPANK plugin measures each step.

*algorithm* (auto)
	*auto*, *heft*, *peft* or *mcs-heft*. HEFT stands in while a stage has no
	estimate to trust, and for *mcs-heft* above some hundreds of tasks.

*budget* (0.05)
	Seconds of one CPU for each round of plans, up to 0.5.

*accounting* (yes)
	Whether the daemon runs sacct, to score jobs and diagnose arrays as they end.
	With PrivateData=jobs, its user must be a Slurm operator.

*model* (default)
	The scoring model, for the daemon and the commands. See *sextant-score*(1).

*admin_comment* (no)
	Whether the daemon writes sextant:score=0.87 into a job's AdminComment, if
	that is empty. It runs sacctmgr once for each job, so its user must be a
	Slurm administrator.
