name: talos-cluster
description: A Talos cluster from the addresses of machines in maintenance
runtime: nodejs
main: index.ts
