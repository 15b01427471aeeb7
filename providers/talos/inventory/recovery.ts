/** The arguments that a config was made from, as far as it shows them. */
import { ConfirmedError } from "../../util/errors";
import { asJson, valuesAt, type Bag } from "../../util/values";
import { kindOf } from "../config/documents";
import { installersOf, kubernetesVersionOf, textsAt } from "../config/inspect";
import { EMPTY_SCHEMATIC } from "../image/schematic";
import { installerFor } from "../image/urls";

const base64 = (text: string | undefined) => text && Buffer.from(text).toString("base64");

/** A value stands in the main document, or from contract 1.14 in one of its own. */
function reader(config: Bag[]) {
    return (classic: string, kind = "", path = "") =>
        textsAt(config, "", classic)[0] ?? (kind ? textsAt(config, kind, path)[0] : undefined);
}

/** From a control plane's config, as `talosctl gen secrets --from-controlplane-config` does. */
export function bundleIn(config: Bag[]): Bag {
    const at = reader(config);
    const pem = (classic: string, kind: string, path: string) => at(classic) ?? base64(textsAt(config, kind, path)[0]);
    const authority = (section: string, kind = "") => ({
        crt: pem(`${section}.crt`, kind, "issuingCA.cert"),
        key: pem(`${section}.key`, kind, "issuingCA.key"),
    });
    const cipher = (name: string) =>
        at(
            `cluster.${name}EncryptionSecret`,
            "KubeEtcdEncryptionConfig",
            `config.resources.*.providers.*.${name}.keys.*.secret`,
        );
    return asJson({
        cluster: {
            id: at("cluster.id", "DiscoveryIdentityConfig", "clusterID"),
            secret: at("cluster.secret", "DiscoveryIdentityConfig", "clusterSecret"),
        },
        secrets: {
            bootstraptoken: at("cluster.token"),
            aescbcencryptionsecret: cipher("aescbc"),
            secretboxencryptionsecret: cipher("secretbox"),
        },
        trustdinfo: { token: at("machine.token") },
        certs: {
            etcd: authority("cluster.etcd.ca"),
            k8s: authority("cluster.ca", "KubeAPIServerCAConfig"),
            k8saggregator: authority("cluster.aggregatorCA", "KubeAggregatorCAConfig"),
            k8sserviceaccount: {
                key: pem("cluster.serviceAccount.key", "KubeServiceAccountConfig", "issuer.privateKey"),
            },
            os: authority("machine.ca"),
        },
    });
}

export function clusterIn(config: Bag[]) {
    const at = reader(config);
    const clusterName = at("cluster.clusterName", "KubeClusterConfig", "clusterName");
    const clusterEndpoint = at("cluster.controlPlane.endpoint", "KubeClusterConfig", "endpoint");
    if (!clusterName || !clusterEndpoint) throw new ConfirmedError("the config names no cluster, or no endpoint");
    return { clusterName, clusterEndpoint, kubernetesVersion: kubernetesVersionOf(config) };
}

export function nodeIn(config: Bag[]) {
    const at = reader(config);
    const [match] = config
        .filter((one) => kindOf(one) === "UnattendedInstallConfig")
        .flatMap((one) => valuesAt(one, "provisioning.diskSelector.match"));
    const disk = at("machine.install.disk") ?? /^disk\.dev_path == "([^"\\]+)"$/.exec(String(match))?.[1];
    return {
        hostname: at("machine.network.hostname", "HostnameConfig", "hostname"),
        installDisk: disk === "/dev/sda" ? undefined : disk,
    };
}

/** The arguments that give the config's installer, where some do. Any other is left to a patch. */
export function imageIn(config: Bag[], talosVersion: string) {
    const [installer = ""] = installersOf(config);
    const [, host, platform, secure, id] =
        /^([^/]+)\/([a-z][\w-]*)-installer(-secureboot)?\/([\da-f]{64}):/.exec(installer) ?? [];
    const image = {
        talosVersion,
        schematic: id,
        platform: platform === "metal" ? undefined : platform,
        secureBoot: secure ? true : undefined,
        factoryUrl: host && host !== "factory.talos.dev" ? `https://${host}` : undefined,
    };
    const isStock = id === EMPTY_SCHEMATIC && installerFor({ ...image, schematic: undefined }) === installer;
    return { ...image, schematic: isStock ? undefined : id };
}
