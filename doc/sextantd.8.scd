sextantd(8)

# NAME

sextantd - keep a Slurm cluster's history, learn from it, and plan pipelines

# SYNOPSIS

*sextantd* [*--config* _file_]

# DESCRIPTION

It runs on slurmctld's host, needs no privilege, stays in the foreground, and logs
to stderr. It opens no file of any user's.

Without it, jobs run as under stock Slurm. slurmctld keeps up to 32 MiB of reports
for it in memory, and delivers them when it is back. Jobs that it still missed, it
finds in accounting.

# SIGNALS

SIGTERM and SIGINT stop it. Restart it after a change to *sextant.conf*(5).

# FILES

_state_dir_/sextant.db
	The SQLite database. An older schema is migrated at the start. A newer one
	is refused, and left untouched. A damaged one is set aside, and what can be
	read of it is kept. To forget the history, stop the daemon and
	remove the folder's contents.

# EXIT STATUS

0 after a signal, 1 if it cannot start, 2 on wrong usage.
