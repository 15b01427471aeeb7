/** How a simulated node reads its config: with none of the provider's code. */
import { parseAllDocuments } from "yaml";

export type Config = ReturnType<typeof parseConfig>;

export const minor = (version: string) => Number(version.split(".")[1]);

const LIVE =
    `ca acceptedCAs time certSANs install network sysfs sysctls logging controlPlane kubelet kernel registries pods
    seccompProfiles nodeAnnotations nodeLabels nodeTaints features`.split(/\s+/);
const LIVE_FEATURES = ["kubernetesTalosAPIAccess", "kubePrism", "hostDNS", "imageCache", "nodeAddressSortAlgorithm"];

const without = (fields: object, keys: string[]) =>
    Object.entries(fields)
        .filter(([key]) => !keys.includes(key))
        .sort();

export function parseConfig(text: string) {
    const documents = parseAllDocuments(text).map((document) => document.toJS());
    const of = (kind?: string) => documents.find((document) => document?.kind === kind);
    const { machine, cluster } = of(undefined);
    const tagOf = (image?: string) => image?.split(":").at(-1);
    const issuing = of("KubeAPIServerCAConfig")?.issuingCA;
    const { kubelet, network, install, features } = machine;
    const unattended = of("UnattendedInstallConfig");
    const pods = {
        "kube-apiserver": of("KubeAPIServerConfig") ?? cluster.apiServer,
        "kube-scheduler": of("KubeSchedulerConfig") ?? cluster.scheduler,
    };
    return {
        text,
        machine,
        kinds: documents.flatMap((document) => document?.kind ?? []),
        isControlPlane: machine.type === "controlplane",
        hostname: of("HostnameConfig")?.hostname ?? network?.hostname,
        address: network?.interfaces?.[0]?.addresses?.[0].split("/")[0],
        installer: unattended?.installer.image ?? install?.image,
        disk: install?.disk ?? /dev_path == "(.*)"/.exec(unattended?.provisioning.diskSelector.match)?.[1],
        kernelArgs: (install?.extraKernelArgs ?? []) as string[],
        usesUkiCommandLine: !!(unattended ?? install?.grubUseUKICmdline),
        kubelet: of("KubeletConfig") ?? kubelet,
        pods,
        proxy: (of("KubeProxyConfig") ?? cluster.proxy)?.image,
        inlineManifests: cluster.inlineManifests ?? [],
        kubernetes: tagOf((of("KubeletConfig") ?? kubelet).image),
        clusterName: (of("KubeClusterConfig") ?? cluster).clusterName,
        endpoint: (of("KubeClusterConfig") ?? cluster.controlPlane).endpoint,
        kubernetesAuthority: issuing ? { crt: btoa(issuing.cert), key: btoa(issuing.key) } : cluster.ca,
        /** What Talos cannot change without a reboot. */
        fixed: JSON.stringify([without(machine, LIVE), without(features ?? {}, LIVE_FEATURES)]),
    };
}
