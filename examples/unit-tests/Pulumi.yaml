name: unit-tests
description: A program on all four systems, with mocha tests that need no server
runtime: nodejs
main: index.ts
