/** Slips of the hand in a patch that would otherwise show only when a node refuses the config. */
import { ConfirmedError } from "../../util/errors";
import { isBag } from "../../util/values";
import { kindOf, pathName, problemAt } from "./documents";
import { BOOLEANS, INTEGERS, isOpenMap, words, type Path } from "./fields";

/** Up to Talos 1.14, each without its ending. */
const KINDS = [
    ...words(`
    BGPInstance BlackholeRoute Bond Bridge CRIBaseRuntimeSpec CRICustomization Container DHCPv4 DHCPv6 DiscoveryIdentity
    DiscoveryService DummyLink Environment EtcFile Ethernet EventSink ExistingVolume ExtensionService ExternalVolume
    FilesystemScrub FilesystemTrim HCloudVIP HTTPProbe Hostname ImageCache ImageVerification KernelModule KmsgLog
    KubeAPIServerCA KubeAPIServer KubeAdmissionControl KubeAggregatorCA KubeAuditPolicy KubeAuthentication KubeAuthorizer
    KubeCluster KubeControllerManager KubeCoreDNS KubeCredentialProvider KubeEtcdEncryption KubeExternalManifest
    KubeFlannelCNI KubeInlineManifest KubeNetwork KubeNode KubePrism KubeProxy KubeScheduler KubeServiceAccount KubeSpan
    KubeSpanEndpoints KubeStaticPod KubeTalosAPIAccess Kubelet LVMLogicalVolume LVMVolumeGroup Layer2VIP LinkAlias Link
    NetworkDefaultAction NetworkRule OOM PCIDriverRebind RAIDArray RawVolume RegistryAuth RegistryMirror RegistryTLS
    Resolver RoutingRule SecurityProfile SideroLink StaticHost SwapVolume Sysctl Sysfs TCPProbe TimeSync TrustedRoots
    UdevRules UnattendedInstall UserVolume VLAN VRF Veth Volume WatchdogTimer Wireguard Zswap`),
].map((name) => `${name}Config`);

/** These take text in some places. */
const ALSO_TEXT = words("bootloader containerID ipv4 ipv6 mode size");

/** Whether one letter left out, added, changed or swapped with the next makes the two the same, in any case. */
function isOneSlipApart(typed: string, meant: string): boolean {
    const withoutOne = (word: string) => [word, ...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1))];
    const variants = new Set(withoutOne(meant.toLowerCase()));
    return typed.length < 64 && withoutOne(typed.toLowerCase()).some((variant) => variants.has(variant));
}

/** A kind that is like no known one may be a newer Talos's, and is left to the node. */
export function refuseSlips(document: unknown): void {
    if (!isBag(document)) return;
    const kind = kindOf(document);
    const meant = KINDS.includes(kind) ? undefined : KINDS.find((known) => isOneSlipApart(kind, known));
    if (meant) throw problemAt(document, `Talos has no kind "${kind}". Write "${meant}"`);
    refuseQuoted(document, [kind]);
}

function refuseQuoted(value: unknown, path: Path): void {
    if (Array.isArray(value)) for (const item of value) refuseQuoted(item, path);
    if (!isBag(value) || isOpenMap(path)) return;
    for (const [key, part] of Object.entries(value)) {
        const type = INTEGERS.has(key) ? "a number" : BOOLEANS.has(key) ? "true or false" : undefined;
        if (type && typeof part === "string" && part !== "" && !ALSO_TEXT.has(key))
            throw problemAt(value, `${pathName([...path, key])} must be ${type}, without quotes`);
        refuseQuoted(part, [...path, key]);
    }
}

/** Text copied from a web page has no-break spaces, which YAML takes for letters. They explain any failure. */
export function blameNoBreakSpace(text: string, what: string): void {
    const at = text.split("\n").findIndex((line) => /^[ -]*\u00a0|^[ -]*[\w./$-]+:\u00a0/.test(line));
    if (at >= 0) throw new ConfirmedError(`${what}, line ${at + 1}: this is a no-break space. Type a plain one`);
}
