AC_INIT([Sextant], [0.2.0], [], [sextant])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([src/sextant/main.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign nostdinc subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
dnl ./configure regenerates the build system; automake's own rules would overwrite that script.
AM_MAINTAINER_MODE

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([the compiler lacks OpenMP])])
AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])

PKG_CHECK_MODULES([JSON], [json-c >= 0.13])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([EXPAT], [expat])
PKG_CHECK_MODULES([INIH], [inih])
dnl Enterprise Linux keeps LAPACKE's header in a folder of its own, and may have no lapacke.pc.
PKG_CHECK_MODULES([LAPACKE], [lapacke], [], [AC_CHECK_LIB([lapacke], [LAPACKE_dposv],
    [LAPACKE_LIBS=-llapacke], [AC_MSG_ERROR([LAPACKE is missing])])])
rm -f lapacke.h
AC_CHECK_HEADER([lapacke/lapacke.h], [echo '@%:@include <lapacke/lapacke.h>' >lapacke.h])
PKG_CHECK_MODULES([MUNGE], [munge])
PKG_CHECK_MODULES([SODIUM], [libsodium >= 1.0.16])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 1.11])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing])])
AC_CHECK_DECL([HASH_NONFATAL_OOM], [], [AC_MSG_WARN(
    [uthash is older than 2.1, so a hash table that finds no memory will end its process])],
    [#include <uthash.h>])
AC_CHECK_HEADER([csv.h], [], [AC_MSG_ERROR([libcsv's header is missing])])
AC_CHECK_HEADER([unistr.h], [], [AC_MSG_ERROR([libunistring's headers are missing])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
    [build with these sanitizers (address,undefined)])])
AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
AS_IF([test "${enable_sanitizers:-no}" != no], [AC_SUBST([SANITIZE],
    ["-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

AC_ARG_WITH([slurm], [AS_HELP_STRING([--without-slurm], [build the sextant command alone])])
AC_ARG_WITH([slurm-source], [AS_HELP_STRING([--with-slurm-source=DIR],
    [the source of the Slurm that will load the plugins (default: that of Debian's package)])])
AC_ARG_WITH([slurm-build], [AS_HELP_STRING([--with-slurm-build=DIR],
    [where that source was configured, if not in its own folder])])

AS_IF([test "$with_slurm" != no && test -z "$with_slurm_source"], [
    with_slurm_source=$(pwd)/slurm-source
    AS_IF([! "$srcdir/contrib/slurm-source" "$with_slurm_source"], [
        AC_MSG_ERROR([cannot get Slurm's source. Give --with-slurm-source=DIR, or --without-slurm])])
])
AS_IF([test "$with_slurm" != no], [
    AS_IF([test ! -f "$with_slurm_source/src/slurmctld/slurmctld.h"],
        [AC_MSG_ERROR([$with_slurm_source is not Slurm's source: it has no src/slurmctld/slurmctld.h])])
    slurm_source=$(cd "$with_slurm_source" && pwd)
    slurm_build=$(cd "${with_slurm_build:-$slurm_source}" && pwd) ||
        AC_MSG_ERROR([$with_slurm_build is not a folder])
    slurm_part() { sed -n "s/^ *$[]1:[[^0-9]]*\([[0-9]]*\).*/\1/p" "$slurm_source/META"; }
    SLURM_VERSION=$(slurm_part Major).$(slurm_part Minor).$(slurm_part Micro)
    AC_MSG_NOTICE([building plugins for Slurm $SLURM_VERSION])

    dnl Slurm's headers need two files from its configure. Where that never ran, these stand in.
    dnl NDEBUG changes Slurm's structs, so a configured tree's own config.h comes first.
    AS_MKDIR_P([slurm-config/slurm])
    slurm_number=$(printf 0x%02x%02x%02x $(echo "$SLURM_VERSION" | sed 's/\.0\(@<:@0-9@:>@\)/.\1/g; s/\./ /g'))
    sed "s/^#undef SLURM_VERSION_NUMBER/#define SLURM_VERSION_NUMBER $slurm_number/" \
        "$slurm_source/slurm/slurm_version.h.in" >slurm-config/slurm/slurm_version.h
    AC_C_BIGENDIAN([big_endian=1], [big_endian=0])
    printf '#define %s\n' 'NDEBUG 1' 'HAVE_STRLCPY 1' "SLURM_BIGENDIAN $big_endian" >slurm-config/config.h
    AC_SUBST([SLURM_CPPFLAGS],
        ["-isystem $slurm_build -isystem $slurm_source -isystem $(pwd)/slurm-config"])
    AC_SUBST([SLURM_VERSION])

    PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.24])
    PKG_CHECK_MODULES([EVENT], [libevent_core >= 2.1 libevent_pthreads])
])
AM_CONDITIONAL([WITH_SLURM], [test "$with_slurm" != no])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
