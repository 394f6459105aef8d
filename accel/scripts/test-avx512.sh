#!/usr/bin/env bash
# Runs the package's tests on an emulated Skylake-X, because qemu has no AVX-512.
# It boots Linux in Bochs, which takes minutes. On a processor that has AVX-512,
# plain `go test` does the same.
#
# Needs go and Debian's bochs, bochs-term, bochsbios, vgabios, isolinux,
# syslinux-common, xorriso and cpio. KERNEL names an x86-64 kernel image; without
# it, Debian's cloud kernel is downloaded and unpacked, but not installed.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{root,iso}

export CGO_ENABLED=0 GOOS=linux GOARCH=amd64
go test -c -ldflags=-s -o "$work/root/accel.test" .
go build -ldflags=-s -o "$work/root/init" ./internal/guestinit
if [ -n "${KERNEL:-}" ]; then
	cp "$KERNEL" "$work/iso/linux"
fi
cd "$work"
if [ ! -e iso/linux ]; then
	apt-get download "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')"
	dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >iso/linux
fi

(cd root && find . | cpio --quiet -o -H newc) >iso/initrd
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 iso/
# Linux turns AVX off if it may use Bochs's XSAVES or XSAVEC. The rest saves time.
cat >iso/isolinux.cfg <<END
default test
label test
  kernel linux
  append initrd=initrd console=ttyS0 quiet nokaslr mitigations=off cryptomgr.notests clearcpuid=xsaves,xsavec -- /accel.test -test.v -expect-auto=AVX-512F
END
xorriso -report_about SORRY -as mkisofs -o boot.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table iso

cat >bochsrc <<END
cpu: model=corei7_skylake_x, ips=200000000
memory: guest=512, host=512
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/vgabios/vgabios.bin
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
display_library: term
com1: enabled=1, mode=file, dev=serial.log
speaker: enabled=0
sound: driver=dummy
log: bochs.log
panic: action=fatal
END
# Debian's Bochs starts in its debugger, and exits with status 1 on power-off.
echo continue >debugger
TERM=vt100 timeout "${TIMEOUT:-1200}" bochs -q -f bochsrc -rc debugger </dev/null >bochs.out 2>&1 || true

grep -av '^=== RUN' serial.log || tail bochs.out bochs.log
if ! grep -aq '^guestinit: passed' serial.log; then
	echo "test-avx512: the tests failed or did not finish" >&2
	exit 1
fi
