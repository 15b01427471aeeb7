name: quick-start
description: A libvirt pool, a base image and a disk on top of it
runtime: nodejs
main: index.ts
