# Prediction, and the search for a configuration.

libsextant_la_SOURCES += \
	src/advise/advise.h \
	src/common/numerals.c \
	src/common/numerals.h \
	src/common/sheet.c \
	src/common/sheet.h \
	src/predict/fit.c \
	src/predict/fit.h \
	src/predict/model.c \
	src/predict/model.h \
	src/predict/pace.c \
	src/predict/pace.h \
	src/predict/sample.h

bin_sextant_SOURCES += \
	src/sextant/advise.c \
	src/sextant/predict.c
