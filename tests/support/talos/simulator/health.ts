/** HealthCheck: a line for each check. The status of one that never passes says only that time is up. */
import { status } from "@grpc/grpc-js";
import { isIP } from "node:net";
import type { SimulatedNode } from "./node";
import { Refusal } from "./protocol";

export function checkHealth(node: SimulatedNode, { clusterInfo }): object[] {
    const { site } = node;
    const configured = site.nodes.filter(({ active }) => active).map(({ host }) => host);
    const listed: string[] = [...(clusterInfo?.controlPlaneNodes ?? []), ...(clusterInfo?.workerNodes ?? [])];
    const hosts = listed.length > 0 ? listed : configured;
    const name = hosts.find((host) => !isIP(host));
    if (name) throw new Refusal(status.UNKNOWN, `ParseAddr("${name}"): unable to parse IP`);

    const late = hosts.find((host) => site.nodes.find((one) => one.host === host)?.stage !== "running");
    const unlisted = configured.find((host) => !hosts.includes(host));
    const checks = {
        "etcd to be healthy": !node.etcd?.hasQuorum && "service is not healthy: etcd",
        "all nodes to finish boot sequence": late && `${late}: not running`,
        "all k8s nodes to report": unlisted && `unexpected nodes with IPs ["${unlisted}"]`,
        "all k8s nodes to report ready": !site.hasCni && "some nodes are not ready",
    };
    const lines = [`discovered nodes: ${JSON.stringify(hosts)}`];
    const messages = () => lines.map((message) => ({ message }));
    for (const [check, problem] of Object.entries(checks)) {
        lines.push(`waiting for ${check}: ...`, `waiting for ${check}: ${problem || "OK"}`);
        if (problem) throw new Refusal(status.UNKNOWN, "context deadline exceeded", messages());
    }
    return messages();
}
