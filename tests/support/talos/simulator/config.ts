/** How a simulated node reads its config: with none of the provider's code. */
import { parseAllDocuments } from "yaml";

export type Config = ReturnType<typeof parseConfig>;

export const minor = (version: string) => Number(version.split(".")[1]);

export function parseConfig(text: string) {
    const documents = parseAllDocuments(text).map((document) => document.toJS());
    const of = (kind?: string) => documents.find((document) => document?.kind === kind);
    const { machine, cluster } = of(undefined);
    const tagOf = (image?: string) => image?.split(":").at(-1);
    const issuing = of("KubeAPIServerCAConfig")?.issuingCA;
    const { nodeLabels, sysctls, kubelet, network, install, certSANs, ...needsReboot } = machine;
    return {
        text,
        machine,
        kinds: documents.flatMap((document) => document?.kind ?? []),
        isControlPlane: machine.type === "controlplane",
        hostname: of("HostnameConfig")?.hostname ?? network?.hostname,
        address: network?.interfaces?.[0]?.addresses?.[0].split("/")[0],
        installer: of("UnattendedInstallConfig")?.installer.image ?? install?.image,
        kubernetes: tagOf((of("KubeletConfig") ?? kubelet).image),
        apiServer: (of("KubeAPIServerConfig") ?? cluster.apiServer)?.image,
        clusterName: (of("KubeClusterConfig") ?? cluster).clusterName,
        endpoint: (of("KubeClusterConfig") ?? cluster.controlPlane).endpoint,
        kubernetesAuthority: issuing ? { crt: btoa(issuing.cert), key: btoa(issuing.key) } : cluster.ca,
        /** What Talos cannot change without a reboot. */
        fixed: JSON.stringify(needsReboot),
    };
}
