name: quick-start
description: A libvirt guest on a disk of its own, confirmed to have booted
runtime: nodejs
main: index.ts
