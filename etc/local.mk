dist_pkgdata_DATA = etc/sextant.conf
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/sextant

if WITH_SLURM
unitdir = $(prefix)/lib/systemd/system
unit_DATA = etc/sextantd.service
sysusersdir = $(prefix)/lib/sysusers.d
dist_sysusers_DATA = etc/sysusers/sextant.conf
etc/sextantd.service: etc/sextantd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) etc && sed 's,[@]sbindir@,$(sbindir),' $< >$@
endif
CLEANFILES += etc/sextantd.service
EXTRA_DIST += etc/sextantd.service.in
