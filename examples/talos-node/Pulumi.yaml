name: talos-node
description: One control plane on a pinned Talos version, with kernel arguments and the QEMU guest agent
runtime: nodejs
main: index.ts
