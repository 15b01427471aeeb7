import * as pulumi from "@pulumi/pulumi";
import { site } from "./site";

const config = new pulumi.Config();

export const { nodeAddress, kubeconfig, guestAddress, databaseUrl } = site({
    talosVersion: config.get("talosVersion") ?? "v1.12.6",
    diskSize: config.get("diskSize") ?? "40GiB",
});
