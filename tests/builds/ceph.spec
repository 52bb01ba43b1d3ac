# Packs what was compiled in /build under the names and paths of Ceph's packages for el9. rpmbuild
# splits the debug data off with el9's settings, which put what dwz shares into ceph-debuginfo.
%global _include_minidebuginfo 1
%global _debuginfo_subpackages 1
%global _find_debuginfo_dwz_opts --run-dwz --dwz-low-mem-die-limit 10000000 --dwz-max-die-limit 110000000
%global _binary_payload w3.zstdio
%global __os_install_post %{nil}

Name: ceph
Epoch: 2
Version: %{ceph_version}
Release: 0.%{lto}
Summary: Ceph with LTO, for testing cephtrace
License: LGPL-2.1
%description
%{summary}.

%package osd
Summary: The OSD
%description osd
%{summary}.

%package -n librados2
Summary: The RADOS client
%description -n librados2
%{summary}.

%package -n librbd1
Summary: The RBD client
%description -n librbd1
%{summary}.

%prep
%setup -c -T

%install
install -D -t %{buildroot}/usr/bin /build/bin/ceph-osd
install -D -t %{buildroot}/usr/lib64 /build/lib/librados.so.2.* /build/lib/librbd.so.1.*
install -D -t %{buildroot}/usr/lib64/ceph /build/lib/libceph-common.so.2
# dwz shares nothing from a file above its first limit, so it needs these small ones too.
install -D -t %{buildroot}/usr/lib64/rados-classes /build/lib/libcls_*.so.1.0.0

%files

%files osd
/usr/bin/ceph-osd
/usr/lib64/rados-classes

%files -n librados2
/usr/lib64/librados.so.*
/usr/lib64/ceph

%files -n librbd1
/usr/lib64/librbd.so.*
