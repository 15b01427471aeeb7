#!/usr/bin/env node
/** Stands in for the plugin of @pulumi/kubernetes, which no registry serves. It creates and deletes with kubectl. */
const { execFileSync } = require("node:child_process");
const pulumi = require("@pulumi/pulumi");

const kubectl = (verb, object, ...flags) =>
    execFileSync(process.env.LAB_KUBECTL, [verb, "--kubeconfig", process.env.LAB_KUBECONFIG, "-f", "-", ...flags], {
        input: JSON.stringify(object),
    });

const provider = {
    version: require("@pulumi/kubernetes/package.json").version,
    check: async (_urn, _olds, inputs) => ({ inputs }),
    async create(_urn, inputs) {
        const outs = JSON.parse(kubectl("create", inputs, "-o", "json"));
        return { id: outs.metadata.uid, outs };
    },
    delete: async (_id, _urn, outputs) => void kubectl("delete", outputs, "--wait=false"),
};

void pulumi.provider.main(provider, process.argv.slice(2));
