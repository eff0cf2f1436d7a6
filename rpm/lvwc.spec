# SPDX-License-Identifier: LGPL-2.1-or-later
%bcond_without check
# The Makefile puts these under the prefix, whatever the distribution's macros say.
%global units %{_prefix}/lib/systemd/system
%global services lvwc-guard.service lvwc-metrics.service lvwc-metrics.timer lvwc-writeback.service

Name:           lvwc
Version:        1.4.0
Release:        1%{?dist}
Summary:        Persistent-memory write caches for LVM volumes
License:        LGPL-2.1-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(blkid) >= 2.35
BuildRequires:  pkgconfig(devmapper) >= 1.02.175
BuildRequires:  pkgconfig(devmapper-event)
BuildRequires:  pkgconfig(fdisk) >= 2.35
BuildRequires:  pkgconfig(json-c) >= 0.14
BuildRequires:  pkgconfig(libndctl)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(mount) >= 2.35
BuildRequires:  systemd-rpm-macros
%if %{with check}
BuildRequires:  pkgconfig(cmocka)
%endif
Requires:       liblvwc%{?_isa} = %{version}-%{release}
Requires:       lvm2
Recommends:     ndctl

%description
lvwc puts persistent memory, or any fast device, in front of an LVM logical
volume as a write cache, with the kernel's dm-writecache target. It writes the
same metadata as LVM, so removing it leaves every volume working.

This package has the program, presets, monitoring files and the dracut module.

%package -n liblvwc
Summary:        Library for write caches on LVM volumes
Recommends:     lvm2

%description -n liblvwc
liblvwc attaches, tunes, detaches, reports on and rescues dm-writecache caches
on LVM logical volumes.

%package -n liblvwc-devel
Summary:        Development files for liblvwc
Requires:       liblvwc%{?_isa} = %{version}-%{release}

%description -n liblvwc-devel
This package has the headers, the pkg-config file and the manual page.

%package -n ansible-collection-lvwc-storage
Summary:        Ansible modules and role for write caches on LVM volumes
License:        GPL-3.0-or-later
BuildArch:      noarch
Requires:       ansible-core

%description -n ansible-collection-lvwc-storage
Install it on the controller. The managed machines need the package lvwc.

%prep
%autosetup

%build
%configure LVM=%{_sbindir}/lvm %{!?with_check:--disable-unit-tests}
# Otherwise libtool gives the program a run path to /usr/lib64.
sed -i 's|^sys_lib_dlsearch_path_spec="|&%{_libdir} |' libtool
%make_build

%install
%make_install
rm %{buildroot}%{_libdir}/liblvwc.la

%check
%if %{with check}
%make_build check
%endif

%post
%{?systemd_post:%systemd_post %{services}}
# udev starts the guard from now on. This is for the caches that are running already.
[ ! -d /run/systemd/system ] || systemctl start lvwc-guard.service
:

%posttrans
if command -v dracut >/dev/null &&
    dmsetup table --target writecache 2>/dev/null | grep -q ' writecache '; then
    dracut --force --regenerate-all || :
fi

%preun
# The next initramfs is built without our module, which a cached root volume has to survive.
if [ "$1" = 0 ]; then
    %{_libexecdir}/lvwc/keep-boot-modules ||
        echo "lvwc: add dm-writecache and the NVDIMM drivers to dracut's add_drivers yourself" >&2
fi
%{?systemd_preun:%systemd_preun %{services}}
:

%postun
[ "$1" != 0 ] || rm -rf %{_localstatedir}/lib/lvwc
%{?systemd_postun_with_restart:%systemd_postun_with_restart lvwc-writeback.service}
:

%files
%doc CHANGELOG.md README.md docs
%{_sbindir}/lvwc
%{_libexecdir}/lvwc
%{_prefix}/lib/dracut/modules.d/9?lvwc*
%{_prefix}/lib/udev/rules.d/*-lvwc*.rules
%{units}/lvwc-*
%{units}/systemd-*.service.d
%{units}/sysinit.target.d
%{_datadir}/bash-completion/completions/lvwc
%{_datadir}/initramfs-tools/hooks/lvwc*
%{_datadir}/initramfs-tools/scripts/local-block/lvwc-degraded.sh
%{_datadir}/initramfs-tools/scripts/local-premount/lvwc-guard.sh
%{_datadir}/lvwc
%{_mandir}/man7/*
%{_mandir}/man8/*

%files -n liblvwc
%license COPYING
%{_libdir}/liblvwc.so.0*

%files -n liblvwc-devel
%{_includedir}/lvwc.h
%{_includedir}/lvwc
%{_libdir}/liblvwc.so
%{_libdir}/pkgconfig/liblvwc.pc
%{_mandir}/man3/*

%files -n ansible-collection-lvwc-storage
%license ansible/COPYING
%{_datadir}/ansible/collections/ansible_collections/lvwc

%changelog
* Sat Jan 02 2027 lvwc maintainers <maintainers@lvwc.example> - 1.4.0-1
- See CHANGELOG.md for the changes and the upgrade steps.

* Fri Dec 25 2026 lvwc maintainers <maintainers@lvwc.example> - 1.0.0-1
- First release.
