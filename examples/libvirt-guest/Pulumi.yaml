name: libvirt-guest
description: A cloud image as a libvirt guest, with a network, cloud-init and a static address
runtime: nodejs
main: index.ts
