#!/usr/bin/env bash
# Unpacks QEMU, Debian's kernel and busybox into Tilewright's cache folder, for the tests that boot a guest.
# It needs a Debian machine, whose mirror it uses with package lists of its own. Nothing is installed on the machine.
set -euo pipefail

guest="$(bash "$(dirname "$0")/install-tools.sh" --home)/guest"
[ -d "$guest" ] && exit
echo "Unpacking QEMU, a kernel and busybox from Debian into $guest."
draft="$guest.draft"
rm -rf "$draft"
mkdir -p "$draft"/apt/{lists/partial,archives/partial} "$draft"/{qemu,kernel}
cd "$draft"

mirror="$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')" || {
  echo "The guest is made of Debian's packages, and this machine's apt has no Debian mirror." >&2
  exit 1
}
for suite in bookworm trixie trixie-backports; do
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
done >apt/sources.list
private=(-qq -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true -o Dir::State::status=/dev/null
  -o Dir::Etc::SourceList="$draft/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o Dir::State::Lists="$draft/apt/lists" -o Dir::Cache="$draft/apt" -o Dir::Cache::Archives="$draft/apt/archives")
apt-get "${private[@]}" update

# No QEMU before 10.1 has the device vfio-user-pci.
apt-get "${private[@]}" install --yes --download-only --no-install-recommends -t trixie-backports qemu-system-x86 >/dev/null
for package in apt/archives/*.deb; do dpkg-deb -x "$package" qemu; done

version="$(apt-cache "${private[@]}" show linux-image-amd64/bookworm | sed -n 's/^Depends: linux-image-\(.*\)-amd64 .*/\1/p')"
series="${version%.*}"
(cd apt && apt-get "${private[@]}" download -t bookworm "linux-image-$version-amd64" "linux-headers-$version-"{amd64,common} \
  "linux-kbuild-$series" "linux-source-$series" busybox-static)
for package in apt/*.deb; do dpkg-deb -x "$package" kernel; done
rm -r apt

# Debian does not build uio_pdrv_genirq for PCs, so the tests build it from the kernel's source.
archive="kernel/usr/src/linux-source-$series.tar.xz"
tar -xf "$archive" --occurrence --strip-components=3 -C kernel "linux-source-$series/drivers/uio/uio_pdrv_genirq.c"
rm "$archive"
sed -i "s|/usr/src|$guest/kernel/usr/src|" "kernel/usr/src/linux-headers-$version-amd64/Makefile"
mv "$draft" "$guest"
