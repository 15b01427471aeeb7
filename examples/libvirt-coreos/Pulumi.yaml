name: libvirt-coreos
description: Fedora CoreOS on libvirt, configured with Butane, with a folder of the host mounted by 9p
runtime: nodejs
main: index.ts
