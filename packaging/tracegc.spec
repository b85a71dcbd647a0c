# `make rpm` defines `release_version`. On RHEL, libunwind comes from EPEL, and on RHEL 9
# jansson-devel from CodeReady Builder.
Name:           tracegc
Version:        %{release_version}
Release:        1%{?dist}
Summary:        Garbage-collecting malloc and leak finder for C and C++
License:        MIT
Source0:        tracegc-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64
BuildRequires:  gcc make binutils-devel elfutils-devel jansson-devel libunwind-devel libzstd-devel zlib-devel

# Link-time optimisation cannot see into the library's assembly.
%global _lto_cflags %{nil}

%description
Preloading libtracegc.so replaces malloc with an allocator whose conservative
collector reclaims the blocks that the program has lost. The tracegc command
reports what was lost and who holds the rest, in a running process or as a
test gate.

This package also holds the headers, and a precise copying collector for
interpreters.

%prep
%setup -q

%build
%{?set_build_flags}
%make_build installable

# The libraries stay in lib/, where the command and the manual expect them on every system.
# pkg-config does not look there, and rpm finds dependencies only in files that are executable.
%install
%make_install PREFIX=%{_prefix}
mv %{buildroot}%{_prefix}/lib/pkgconfig %{buildroot}%{_datadir}
chmod 755 %{buildroot}%{_prefix}/lib/*.so.%{version}

%post -p /sbin/ldconfig
%postun -p /sbin/ldconfig

%files
%license LICENSE
%{_bindir}/tracegc
%{_prefix}/lib/libtracegc*
%{_prefix}/lib/tracegc
%{_prefix}/lib/systemd/system/tracegc-metrics.*
%{_includedir}/tracegc
%{_datadir}/tracegc
%{_datadir}/bash-completion/completions/tracegc
%{_datadir}/pkgconfig/tracegc*.pc
%{_docdir}/tracegc
%{_mandir}/man[137]/tracegc*
