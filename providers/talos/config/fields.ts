/** What reading and merging a config need to know of Talos's fields. */

export const words = (text: string) => new Set(text.trim().split(/\s+/));

/** Here `yes`, `on`, `no` and `off` are booleans. Anywhere else they are text. */
export const BOOLEANS = words(`
    advertiseKubernetesNetworks allowDiscards allowDownPeerBypass allowSchedulingOnControlPlanes
    allowSchedulingOnMasters apidCheckExtKeyUsage bootloader checkSecurebootStatusOnEnroll debug
    defaultRuntimeSeccompProfileEnabled dhcp disableManifestsDirectory disablePodSecurityPolicy disableSearchDomain
    disabled diskQuotaSupport dummy enabled forwardKubeDNSToHost grow grubUseUKICmdline harvestExtraEndpoints ignore
    ignoreHostname insecureSkipVerify ipv4 ipv6 legacyBIOSSupport localEnabled lockToState multicast overridePath
    persist physical rbac readOnly readonly registerWithFQDN resolveMemberNames secure skipFallback
    skipNodeRegistration stableHostname up useCarrier vlanFiltering wipe workloadIsolation`);

/** Here `0644`, `0x10` and `1_000` are numbers. Anywhere else they are text. */
export const INTEGERS = words(`
    adActorSysPrio adUserPortKey allSlavesActive apiPort arpInterval backendMTU backendPort blockSize containerID
    downdelay firewallMark fwMark fwMask gid hostID keySize listenPort localAPIServerPort localASN lpInterval metric
    miimon minLinks mode mtu numPeerNotif packetsPerSlave peerASN peerNotifyDelay permissions port resendIgmp
    routeMetric size slot tlbDynamicLb uid updelay vlanID vlanId`);

/** Maps from any name to text. */
export const TEXT_MAPS = words(`
    annotations env extraArgs extraManifestHeaders extraTags headers labels nodeAnnotations nodeLabels nodeTaints
    params sysctls sysfs taints variables`);

/** Objects that Talos passes on without knowing their fields. */
const FREE_FORM = words(`
    auditPolicy backendExtraConfig baseRuntimeSpecOverrides config configuration credentialProviderConfig extraConfig
    limits overrides pod pods requests value webhook`);

/** A path is the document's kind, then keys. The main document's kind is "". */
export type Path = readonly string[];

export function isFreeForm(path: Path): boolean {
    return path.some((key, at) => at > 0 && FREE_FORM.has(key) && path[at - 1] !== "registries");
}

/** Whether the keys of the object at this path are the user's own, so that even an empty value means something. */
export function isOpenMap(path: Path): boolean {
    return TEXT_MAPS.has(path.at(-1) ?? "") || isFreeForm(path);
}

/** What a patch replaces whole, and does not merge into. */
export const REPLACED = words(`
    .cluster.network.podSubnets .cluster.network.serviceSubnets .cluster.apiServer.auditPolicy
    NetworkRuleConfig.ingress NetworkRuleConfig.portSelector.ports
    KubeNetworkConfig.podSubnets KubeNetworkConfig.serviceSubnets KubeAuditPolicyConfig.configuration
    KubeAuthenticationConfig.configuration KubeCredentialProviderConfig.configuration KubeStaticPodConfig.pod
    BGPInstanceConfig.advertise BGPInstanceConfig.importRoutes BGPInstanceConfig.neighbors
    CRIBaseRuntimeSpecConfig.overrides`);

/** Lists whose items are matched, by the first of these keys that the patch's item has. */
export const KEYED_LISTS: Record<string, string[]> = {
    ".machine.network.interfaces": ["interface", "deviceSelector"],
    ".machine.network.interfaces.vlans": ["vlanId"],
    ".cluster.apiServer.admissionControl": ["name"],
    "ExtensionServiceConfig.configFiles": ["mountPath"],
    "ImageVerificationConfig.rules": ["image"],
};

/** Of those, the lists in which a matched item is replaced whole. */
export const REPLACED_ITEMS = words("ImageVerificationConfig.rules");

const COMPONENT = "image extraArgs{} extraVolumes[] env{} resources{}";
const LINK = "addresses[] cidr routes[] mtu dhcp dhcpOptions{} vip{}";
const ROUTE = "network gateway source metric mtu";

/**
 * The upper levels of the main document, which Talos no longer extends, so that a slip is caught in preview. `{}`
 * marks an object and `[]` a list. The node itself checks what lies deeper.
 */
const OUTLINE: Record<string, string> = {
    "": "version debug persist machine{} cluster{}",
    ".machine": `type token ca{} acceptedCAs[] certSANs[] controlPlane{} kubelet{} pods[] network{} disks[] install{}
        files[] env{} time{} sysctls{} sysfs{} registries{} systemDiskEncryption{} features{} udev{} logging{} kernel{}
        seccompProfiles[] baseRuntimeSpecOverrides{} nodeLabels{} nodeAnnotations{} nodeTaints{}`,
    ".machine.kubelet": `image clusterDNS[] extraArgs{} extraMounts[] extraConfig{} credentialProviderConfig{} nodeIP{}
        defaultRuntimeSeccompProfileEnabled registerWithFQDN skipNodeRegistration disableManifestsDirectory`,
    ".machine.network": `hostname interfaces[] nameservers[] searchDomains[] extraHostEntries[] kubespan{}
        disableSearchDomain`,
    ".machine.network.interfaces": `${LINK} interface deviceSelector{} bond{} bridge{} bridgePort{} vlans[] ignore dummy
        wireguard{}`,
    ".machine.network.interfaces.routes": ROUTE,
    ".machine.network.interfaces.vlans": `${LINK} vlanId`,
    ".machine.network.interfaces.vlans.routes": ROUTE,
    ".machine.files": "content permissions path op",
    ".cluster.inlineManifests": "name contents",
    ".machine.install": `disk diskSelector{} extraKernelArgs[] image extensions[] bootloader wipe legacyBIOSSupport
        grubUseUKICmdline`,
    ".machine.time": "disabled servers[] bootTimeout",
    ".machine.registries": "mirrors{} config{}",
    ".machine.features": `rbac stableHostname kubernetesTalosAPIAccess{} apidCheckExtKeyUsage diskQuotaSupport
        kubePrism{} hostDNS{} imageCache{} nodeAddressSortAlgorithm`,
    ".cluster": `id secret controlPlane{} clusterName network{} token aescbcEncryptionSecret secretboxEncryptionSecret
        ca{} acceptedCAs[] aggregatorCA{} serviceAccount{} apiServer{} controllerManager{} proxy{} scheduler{}
        discovery{} etcd{} coreDNS{} externalCloudProvider{} extraManifests[] extraManifestHeaders{} inlineManifests[]
        adminKubeconfig{} allowSchedulingOnMasters allowSchedulingOnControlPlanes`,
    ".cluster.network": "cni{} dnsDomain podSubnets[] serviceSubnets[]",
    ".cluster.apiServer": `${COMPONENT} certSANs[] disablePodSecurityPolicy admissionControl[] auditPolicy{}
        authorizationConfig[]`,
    ".cluster.controllerManager": COMPONENT,
    ".cluster.scheduler": `${COMPONENT} config{}`,
    ".cluster.proxy": "disabled image mode extraArgs{}",
    ".cluster.etcd": "image ca{} extraArgs{} subnet advertisedSubnets[] listenSubnets[]",
};

export type Form = "an object" | "a list" | "a single value";

const FORMS = new Map(
    Object.entries(OUTLINE).map(([path, fields]) => {
        const formOf = (field: string): Form =>
            field.endsWith("{}") ? "an object" : field.endsWith("[]") ? "a list" : "a single value";
        return [path, new Map([...words(fields)].map((field) => [field.replace(/\W+$/, ""), formOf(field)]))];
    }),
);

/** The fields of the object at this path, where the outline has them. */
export const fieldsAt = (path: Path): Map<string, Form> | undefined => FORMS.get(path.join("."));
