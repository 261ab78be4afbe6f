pkglib_LTLIBRARIES += spank_sextant.la
# No sanitizer here: sbatch and slurmstepd load it, and they run without the sanitizer's library.
spank_sextant_la_CPPFLAGS = $(PLUGIN_CPPFLAGS)
spank_sextant_la_CFLAGS = $(PLUGIN_CFLAGS)
spank_sextant_la_LDFLAGS = $(PLUGIN_LDFLAGS) '^($(PLUGIN_EXPORTS)|spank_plugin_version|slurm_spank_.*)$$'
spank_sextant_la_LIBADD = librelease.la $(PLUGIN_LIBS) $(MUNGE_LIBS)
spank_sextant_la_SOURCES = \
	plugins/spank/inputs.c \
	plugins/spank/inputs.h \
	plugins/spank/plugin.c \
	plugins/spank/sampler.c \
	plugins/spank/sampler.h \
	plugins/spank/stderr_filter.c \
	plugins/spank/stderr_filter.h \
	plugins/spank/step.c \
	plugins/spank/step.h \
	plugins/spank/submitit.c \
	plugins/spank/submitit.h

# The plugin finds this beside itself.
gpusamplerdir = $(pkglibdir)
gpusampler_PROGRAMS = bin/sextant-gpu-sampler
bin_sextant_gpu_sampler_CPPFLAGS = $(BASE_CPPFLAGS)
bin_sextant_gpu_sampler_CFLAGS = $(PLUGIN_CFLAGS)
bin_sextant_gpu_sampler_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed
bin_sextant_gpu_sampler_LDADD = $(PLUGIN_LIBS)
bin_sextant_gpu_sampler_SOURCES = plugins/spank/gpu_sampler.c
