/** What a config says of Kubernetes's components. Each has a document from contract 1.14, and before that a section. */
import { isDeepStrictEqual } from "node:util";
import { valuesAt, withValue, type Bag } from "../../util/values";
import { retag, versionOfImage } from "../image/urls";
import { kindOf, readConfig, writeDocuments } from "./documents";

const SECTIONS = {
    KubeletConfig: "machine.kubelet",
    KubeAPIServerConfig: "cluster.apiServer",
    KubeControllerManagerConfig: "cluster.controllerManager",
    KubeSchedulerConfig: "cluster.scheduler",
    KubeProxyConfig: "cluster.proxy",
    KubeCoreDNSConfig: "cluster.coreDNS",
};

type Component = keyof typeof SECTIONS;

const CONTROL_PLANE: Component[] = ["KubeAPIServerConfig", "KubeControllerManagerConfig", "KubeSchedulerConfig"];

const mainOf = (config: Bag[]) => config.find((document) => !kindOf(document));

function settingsOf(config: Bag[], component: Component): Bag | undefined {
    const document = config.find((one) => kindOf(one) === component);
    return document ?? (valuesAt(mainOf(config), SECTIONS[component])[0] as Bag | undefined);
}

export function imageOf(config: Bag[], component: Component): string | undefined {
    const image = settingsOf(config, component)?.image;
    return typeof image === "string" && image !== "" ? image : undefined;
}

export const versionOf = (config: Bag[], component: Component) => versionOfImage(imageOf(config, component) ?? "");

export const controlPlaneImagesOf = (config: Bag[]): string[] =>
    CONTROL_PLANE.flatMap((component) => imageOf(config, component) ?? []);

/** The same config, with the control plane's own pods on another version. */
export function withControlPlaneOn(text: string, version: string): string {
    const move = (config: Bag[], component: Component) => {
        const image = imageOf(config, component);
        if (!image) return config;
        const owner = config.find((one) => kindOf(one) === component) ?? mainOf(config);
        const path = owner && kindOf(owner) ? "image" : `${SECTIONS[component]}.image`;
        return config.map((document) =>
            document === owner ? withValue(owner, path, retag(image, version)) : document,
        );
    };
    return writeDocuments(CONTROL_PLANE.reduce(move, readConfig(text)));
}

export const ALL_MANIFESTS = "*";

function inlineManifestsOf(config: Bag[]): Bag[] {
    const documents = config.filter((one) => kindOf(one) === "KubeInlineManifestConfig");
    return [...documents, ...(valuesAt(mainOf(config), "cluster.inlineManifests.*") as Bag[])];
}

/** The manifests that a change of config makes out of date. Talos itself creates those that are new. */
export function manifestsChanged(before: Bag[], after: Bag[]): string[] {
    if (versionOf(before, "KubeAPIServerConfig") !== versionOf(after, "KubeAPIServerConfig")) return [ALL_MANIFESTS];
    const differs = (component: Component) =>
        !isDeepStrictEqual(settingsOf(before, component), settingsOf(after, component));
    const earlier = inlineManifestsOf(before);
    const edited = inlineManifestsOf(after).filter((manifest) =>
        earlier.some((one) => one.name === manifest.name && !isDeepStrictEqual(one, manifest)),
    );
    return [
        ...(differs("KubeProxyConfig") ? ["kube-proxy"] : []),
        ...(differs("KubeCoreDNSConfig") ? ["core-dns", "core-dns-svc"] : []),
        ...edited.map(({ name }) => String(name)),
    ];
}
