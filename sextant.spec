# rpmbuild -tb sextant-VERSION.tar.gz --define 'slurm_source DIR'
# DIR is the source from which the cluster's Slurm was built.
# Add --define 'slurm_package NAME' if its package is neither slurm nor OpenHPC's slurm-ohpc.
%{!?slurm_source:%{error:give --define 'slurm_source DIR'}}
%global slurm_version %(awk '$1 == "Version:" { print $2 }' %{slurm_source}/META)
# Slurm's plugins find some of their symbols only in the program that uses them.
%undefine _hardened_build
%undefine _strict_symbol_defs_build
# Version 9 would optimise at link time, which Sextant is not tested with.
%global _lto_cflags %{nil}

Name:           sextant
Version:        0.2.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Scores, predictions and balanced work for Slurm jobs
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz
# These need EPEL, and PowerTools or CRB: see doc/enterprise-linux.md.
BuildRequires:  gcc make scdoc
BuildRequires:  expat-devel hwloc-devel inih-devel json-c-devel lapack-devel libcsv-devel libevent-devel
BuildRequires:  libsodium-devel libunistring-devel munge-devel sqlite-devel uthash-devel zlib-devel

%description
The sextant command scores jobs and ranks waste from Slurm's accounting, plans
workflow files, and shares out skewed work among workers.

%package slurm
Summary:        Plugins that teach Slurm how long jobs take, and where
Requires:       %{name} = %{version}-%{release}
%if %{defined slurm_package}
Requires:       %{slurm_package} = %{slurm_version}
%else
Requires:       (slurm = %{slurm_version} or slurm-ohpc = %{slurm_version})
%endif
Requires(post): systemd

%description slurm
Sextant's plugins and daemon learn from a cluster's own history. They make
dependent job arrays finish sooner on unlike nodes, and advise users at
submission.

%prep
%setup -q

%build
%configure --with-slurm-source=%{slurm_source}
%make_build

%install
%make_install
install -Dm644 etc/sextant.conf %{buildroot}%{_sysconfdir}/slurm/sextant.conf

%post slurm
systemd-sysusers sextant.conf

%preun slurm
if [ "$1" = 0 ] && grep -qsiE '^[^#]*PluginDir[^#]*/sextant' %{_sysconfdir}/slurm/*.conf /run/slurm/conf/*.conf; then
    echo "Take Sextant out of slurm.conf first: Slurm does not start without a folder of PluginDir." >&2
    exit 1
fi
[ "$1" != 0 ] || systemctl disable --now sextantd || :

%files
%license COPYING
%doc NEWS README.md doc/*.md doc/*.svg examples
%config(noreplace) %{_sysconfdir}/slurm/sextant.conf
%{_bindir}/sextant
%{_datadir}/bash-completion/completions/sextant
%{_datadir}/sextant
%{_mandir}/man[15]/*

%files slurm
%{_libdir}/sextant
%{_mandir}/man8/*
%{_prefix}/lib/systemd/system/sextantd.service
%{_prefix}/lib/sysusers.d/sextant.conf
%{_sbindir}/sextantd
