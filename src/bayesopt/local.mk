# Bayesian optimisation of a node type and count.

LIBBAYESOPT = src/bayesopt/libbayesopt.a $(LIBJOB) $(LAPACKE_LIBS)

noinst_LIBRARIES += src/bayesopt/libbayesopt.a
src_bayesopt_libbayesopt_a_SOURCES = \
	src/bayesopt/bayesopt.c \
	src/bayesopt/bayesopt.h \
	src/bayesopt/feature_space.c \
	src/bayesopt/feature_space.h \
	src/bayesopt/gp.c \
	src/bayesopt/gp.h \
	src/bayesopt/gp_mixture.c \
	src/bayesopt/gp_mixture.h \
	src/bayesopt/prior_mean.c \
	src/bayesopt/prior_mean.h \
	src/bayesopt/rpch_cherrypick.c \
	src/bayesopt/rpch_cherrypick.h \
	src/bayesopt/rpch_rule.c \
	src/bayesopt/rpch_rule.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_bayesopt
tests_unit_test_bayesopt_LDFLAGS = $(call whole_archive,src/bayesopt/libbayesopt.a)
tests_unit_test_bayesopt_LDADD = $(LIBBAYESOPT) $(TEST_LIBS)
tests_unit_test_bayesopt_SOURCES = \
	tests/unit/bayesopt/gp.c \
	tests/unit/bayesopt/rpch_rule.c \
	tests/unit/bayesopt/search.c
endif
