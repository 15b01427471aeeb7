/** What each Terraform resource is here, and the handles by which a listing has it. */
import type { Ref } from "../../providers/kubevirt/objects/object";
import { valuesAt, type Bag } from "../../providers/util/values";
import type { Managed } from "./terraform-state";

/** Each is a token and a handle. The first gets the Terraform resource's name, if it is the only one of its token. */
export type Claim = [token: string, handle: string];

const volume = (one: Managed): Claim[] => [["libvirt:Volume", `${one.text("pool")}/${one.text("name")}`]];
const named =
    (token: string) =>
    (one: Managed): Claim[] => [[token, one.text("name") ?? ""]];

export function jujuModelOf(one: Managed): string | undefined {
    if (one.type === "juju_model") return one.text("uuid", "id", "name");
    return one.text("model_uuid", "model") ?? one.text("offer_url")?.replace(/^.*:|\.[^.]*$/g, "");
}

const inModel = (token: string, names: (one: Managed) => unknown[]) => (one: Managed) =>
    names(one).map((name): Claim => [token, `${jujuModelOf(one)} ${String(name)}`]);

function integration(one: Managed): Claim[] {
    const ends = valuesAt(one.attributes, "application.*") as Bag[];
    const urlOf = ({ offer_url: url }: Bag) => (typeof url === "string" && url ? url.replace(/^.*:/, "") : undefined);
    const spelt = ends.map((end) => urlOf(end) ?? `${String(end.name)}:${String(end.endpoint)}`).sort();
    return [
        ...inModel("juju:Integration", () => [spelt.join(" ")])(one),
        ...inModel("juju:ConsumedOffer", () => ends.flatMap((end) => urlOf(end) ?? []))(one),
    ];
}

export const CLAIMS: Record<string, ((one: Managed) => Claim[]) | undefined> = {
    libvirt_pool: named("libvirt:Pool"),
    libvirt_network: named("libvirt:Network"),
    libvirt_domain: named("libvirt:Domain"),
    libvirt_volume: volume,
    libvirt_cloudinit_disk: volume,
    libvirt_ignition: volume,
    libvirt_combustion: volume,
    juju_model: (one) => [["juju:Model", jujuModelOf(one) ?? ""]],
    juju_application: inModel("juju:Application", (one) => [one.text("name")]),
    juju_integration: integration,
    juju_space: inModel("juju:Space", (one) => [one.text("name")]),
    juju_storage_pool: inModel("juju:StoragePool", (one) => [one.text("name")]),
    juju_offer: (one) => [["juju:Offer", one.text("url", "id") ?? ""]],
    juju_secret: inModel("juju:Secret", (one) => [one.text("name")]),
    juju_access_model: inModel("juju:ModelAccess", (one) => valuesAt(one.attributes, "users.*")),
    juju_access_secret: inModel("juju:SecretAccess", (one) =>
        valuesAt(one.attributes, "applications.*").map(
            (name) => `${one.text("secret_id")?.replace(/^.*[:/]/, "")} ${String(name)}`,
        ),
    ),
    juju_access_offer: (one) =>
        ["admin", "consume", "read"]
            .flatMap((level) => valuesAt(one.attributes, `${level}.*`))
            .map((user) => ["juju:OfferAccess", `${one.text("offer_url")} ${String(user)}`]),
};

/** A `Cluster` stands for all of these. */
export const isTalos = ({ type }: Managed): boolean =>
    /^talos_(machine_(secrets|configuration_apply|bootstrap)|cluster_kubeconfig|image_factory_schematic)$/.test(type);

const TYPED_KINDS: Record<string, string | undefined> = {
    kubevirt_virtual_machine: "kubevirt.io/v1 VirtualMachine",
    kubevirt_data_volume: "cdi.kubevirt.io/v1beta1 DataVolume",
    kubernetes_namespace: "v1 Namespace",
    kubernetes_config_map: "v1 ConfigMap",
    kubernetes_secret: "v1 Secret",
    kubernetes_service: "v1 Service",
    kubernetes_service_account: "v1 ServiceAccount",
    kubernetes_persistent_volume_claim: "v1 PersistentVolumeClaim",
    kubernetes_deployment: "apps/v1 Deployment",
    kubernetes_daemon_set: "apps/v1 DaemonSet",
    kubernetes_stateful_set: "apps/v1 StatefulSet",
    kubernetes_storage_class: "storage.k8s.io/v1 StorageClass",
};

/** The Kubernetes object that the resource manages, if it is of that kind. */
export function objectOf(one: Managed): Ref | undefined {
    const typed = TYPED_KINDS[one.type.replace(/_v1$/, "")]?.split(" ");
    if (!typed && !/^(kubernetes|kubectl)_manifest$/.test(one.type)) return undefined;
    const [apiVersion, kind] = typed ?? [
        one.text("manifest.value.apiVersion", "api_version"),
        one.text("manifest.value.kind", "kind"),
    ];
    const [name, namespace] = ["name", "namespace"].map((key) =>
        one.text(`manifest.value.metadata.${key}`, `metadata.0.${key}`, key),
    );
    return apiVersion && kind && name ? { apiVersion, kind, name, namespace } : undefined;
}
