name: libvirt-remote-command
description: Hands a guest's confirmed address to a command over SSH, which waits for cloud-init
runtime: nodejs
main: index.ts
