name: pulumi-confirmed
description: The quick-start example, which `npm start` runs
runtime: nodejs
main: examples/quick-start/index.ts
