#!/usr/bin/env node
// Stands in for the launcher of the same name in Pulumi's download: runs the SDK's host for dynamic providers.
const fromProject = require("node:module").createRequire(`${process.cwd()}/`);

process.argv[1] = fromProject.resolve("@pulumi/pulumi/cmd/dynamic-provider");
require(process.argv[1]);
