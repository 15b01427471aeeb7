name: kubevirt-vm
description: A KubeVirt virtual machine on a cloned root disk
runtime: nodejs
main: index.ts
