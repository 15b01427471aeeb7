name: juju-cross-model
description: Three offers from one model, and three applications in another that consume them all
runtime: nodejs
main: index.ts
