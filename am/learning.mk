# Prediction, and the search for a configuration.

libsextant_la_SOURCES += \
	src/advise/advise.c \
	src/advise/advise.h \
	src/advise/catalog.c \
	src/advise/catalog.h \
	src/advise/gp.c \
	src/advise/gp.h \
	src/advise/learner.c \
	src/advise/learner.h \
	src/advise/paper.c \
	src/advise/paper.h \
	src/advise/rule.c \
	src/advise/rule.h \
	src/advise/shapes.c \
	src/advise/shapes.h \
	src/advise/terrain.c \
	src/advise/terrain.h \
	src/common/numerals.c \
	src/common/numerals.h \
	src/common/sheet.c \
	src/common/sheet.h \
	src/common/signals.c \
	src/common/signals.h \
	src/predict/contrast.c \
	src/predict/contrast.h \
	src/predict/fit.c \
	src/predict/fit.h \
	src/predict/logbook.c \
	src/predict/logbook.h \
	src/predict/model.c \
	src/predict/model.h \
	src/predict/noop.c \
	src/predict/noop.h \
	src/predict/pace.c \
	src/predict/pace.h \
	src/predict/pool.c \
	src/predict/pool.h \
	src/predict/sample.h \
	src/predict/study.c \
	src/predict/study.h \
	src/predict/terms.c \
	src/predict/terms.h \
	src/predict/track.c \
	src/predict/track.h \
	src/predict/view.c \
	src/predict/view.h

bin_sextant_SOURCES += \
	src/sextant/advise.c \
	src/sextant/predict.c \
	src/sextant/subject.c \
	src/sextant/subject.h
