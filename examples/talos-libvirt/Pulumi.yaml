name: talos-libvirt
description: A Talos cluster on libvirt guests, with a namespace made through its kubeconfig
runtime: nodejs
main: index.ts
