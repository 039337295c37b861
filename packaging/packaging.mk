# `make install` and `make deb`. The package holds what is installed, the jar, the docs and the service.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/.*define BOBBIN_VERSION "\(.*\)"/\1/p' include/bobbin.h)
CHANGED = $(shell date --utc --reference=CHANGELOG.md $(1))
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|; s|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@DAY@|$(call CHANGED,-I)|' \
              -e 's|@CLIENT_LIBS@|$(CLIENT_LIBS)|'

PUBLIC_PROTOS := $(wildcard records/*.proto) rpc/protocol.proto scheduler/calls.proto
SHARE = $(DESTDIR)$(PREFIX)/share
INSTALL_DATA := install -D -m 644
# The loader finds a library in /usr/local/lib only through its cache, which only root can write.
REFRESH_LOADER = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" ldconfig)
DEB_OUT := build/deb
# Whoever builds the package answers for it. The shell reads Debian's usual variables.
SIGN = -e "s|@MAINTAINER@|$${DEBFULLNAME:-Unofficial build of bobbin} <$${DEBEMAIL:-no-reply@example.org}>|"

.PHONY: install install-files uninstall deb deb-file

# These two call make again, which must not build beside the `all` of `make all install`.
install deb: $(filter all,$(MAKECMDGOALS))

# A tree that has been built lacks nothing, wherever its libraries came from.
install:
	@[ -e build/bobbin ] || $(INSTALL_PACKAGES) build
	@$(MAKE) install-files

# What is filled in goes straight to its place, so that `sudo make install` leaves nothing of root's under build/.
install-files: all
	install -D build/bobbin build/bobbin-migrate -t "$(DESTDIR)$(PREFIX)/bin"
	$(INSTALL_DATA) include/*.h -t "$(DESTDIR)$(PREFIX)/include"
	$(INSTALL_DATA) build/libbobbin.a build/libbobbin.so.0 -t "$(DESTDIR)$(LIBDIR)"
	ln -sf libbobbin.so.0 "$(DESTDIR)$(LIBDIR)/libbobbin.so"
	@for file in $(PUBLIC_PROTOS); do $(INSTALL_DATA) $$file "$(SHARE)/bobbin/proto/$$file" || exit; done
	$(INSTALL_DATA) packaging/alerts.yml -t "$(SHARE)/bobbin"
	$(INSTALL_DATA) packaging/completion.bash "$(SHARE)/bash-completion/completions/bobbin"
	@$(FILL_IN) packaging/bobbin.pc.in | $(INSTALL_DATA) /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/bobbin.pc"
	@$(FILL_IN) packaging/libbobbin.3.in | $(INSTALL_DATA) /dev/stdin "$(SHARE)/man/man3/libbobbin.3"
	@build/bobbin --manual | $(FILL_IN) -e '/@TABLES@/{r /dev/stdin' -e 'd}' packaging/bobbin.1.in | \
	    $(INSTALL_DATA) /dev/stdin "$(SHARE)/man/man1/bobbin.1"
	ln -sf bobbin.1 "$(SHARE)/man/man1/bobbin-migrate.1"
	$(REFRESH_LOADER)

uninstall:
	rm -f $(foreach file,bin/bobbin bin/bobbin-migrate $(wildcard include/*.h),"$(DESTDIR)$(PREFIX)/$(file)")
	rm -f $(foreach file,libbobbin.a libbobbin.so libbobbin.so.0 pkgconfig/bobbin.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -f $(foreach file,man1/bobbin.1 man1/bobbin-migrate.1 man3/libbobbin.3,"$(SHARE)/man/$(file)")
	rm -rf "$(SHARE)/bobbin" "$(SHARE)/bash-completion/completions/bobbin"
	$(REFRESH_LOADER)

deb:
	@$(INSTALL_PACKAGES) build $(if $(filter RAFT=no,$(MAKEOVERRIDES)),,cluster) java deb
	@$(MAKE) deb-file
	lintian --fail-on error,warning build/bobbin_$(VERSION)_*.deb

# debhelper only wraps what is already built.
deb-file: all $(HADOOP_JAR)
	rm -rf $(DEB_OUT) build/bobbin_*.deb && mkdir -p $(DEB_OUT)/root
	@$(MAKE) --silent install-files DESTDIR=$(DEB_OUT)/root PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture --query DEB_HOST_MULTIARCH)
	$(INSTALL_DATA) $(HADOOP_JAR) $(DEB_OUT)/root/usr/share/java/bobbin-hadoop-$(VERSION).jar
	ln -s bobbin-hadoop-$(VERSION).jar $(DEB_OUT)/root/usr/share/java/bobbin-hadoop.jar
	cp -R packaging/debian $(DEB_OUT) && cp packaging/bobbin.service $(DEB_OUT)/debian
	sed $(SIGN) packaging/debian/control >$(DEB_OUT)/debian/control
	$(FILL_IN) $(SIGN) -e 's|@DATE@|$(call CHANGED,-R)|' packaging/changelog.in >$(DEB_OUT)/debian/changelog
	cd $(DEB_OUT) && MAKEFLAGS= DEB_RULES_REQUIRES_ROOT=no DH_QUIET=1 debian/rules --silent binary
	@echo "$(DEB_NOTE.$(RAFT))"

DEB_NOTE.yes := This package needs libraft0 0.22.1, which Debian 12 has in backports. See docs/install.md.
DEB_NOTE.no := This package was built without libraft, so it cannot run a cluster. See docs/install.md.
