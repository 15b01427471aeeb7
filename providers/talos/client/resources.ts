/** The resources in which a node's controllers keep what they know, as `talosctl get` shows them. */
import { codeOf, messageOf } from "../../util/errors";
import { Keyed } from "../../util/shared-read";
import { readYaml } from "../../util/yaml";
import { METHODS, type Method, type RawResource, type Replies } from "./messages";
import { Status } from "./status";

export class Resource {
    readonly id: string;
    /** In whole seconds since 1970, by the node's clock. */
    readonly updated: number;
    readonly yaml: string;
    readonly proto: Buffer;

    constructor({ metadata, spec }: RawResource) {
        this.id = metadata?.id ?? "";
        this.updated = Number(metadata?.updated?.seconds ?? 0);
        this.yaml = spec?.yamlSpec ?? "";
        this.proto = spec?.protoSpec ?? Buffer.alloc(0);
    }

    spec<Spec>(): Spec | undefined {
        return parseAnswer<Spec>(this.yaml);
    }
}

/** Most answers repeat from one reading to the next. Every scalar stays text: an id in hex can look like a number. */
const answers = new Keyed((yaml) => readYaml(yaml, "the node's answer", { schema: "failsafe" })[0], 1024);

/** The result is shared, so it must not be changed. */
export const parseAnswer = <Spec>(yaml: string) => answers.for(yaml) as Spec | undefined;

type Call = (method: Method<"ResourceReply">, request: object) => Promise<Replies["ResourceReply"][]>;

/** A type is given without its `.talos.dev`. A node has none of a type that came after its version. */
export class Resources {
    constructor(private readonly call: Call) {}

    async get(namespace: string, type: string, id: string): Promise<Resource | undefined> {
        return (await this.ask(METHODS.getResource, { namespace, type: `${type}.talos.dev`, id }))[0];
    }

    list(namespace: string, type: string): Promise<Resource[]> {
        return this.ask(METHODS.listResources, { namespace, type: `${type}.talos.dev` });
    }

    async spec<Spec>(namespace: string, type: string, id: string): Promise<Spec | undefined> {
        return (await this.get(namespace, type, id))?.spec<Spec>();
    }

    async specs<Spec>(namespace: string, type: string): Promise<Spec[]> {
        return (await this.list(namespace, type)).flatMap((resource) => resource.spec<Spec>() ?? []);
    }

    private async ask(method: Method<"ResourceReply">, request: object): Promise<Resource[]> {
        try {
            return (await this.call(method, request)).flatMap(({ resource }) =>
                resource ? new Resource(resource) : [],
            );
        } catch (error) {
            const isUnknownType =
                codeOf(error) === Status.PERMISSION_DENIED && /is not supported/.test(messageOf(error));
            if (isUnknownType || codeOf(error) === Status.NOT_FOUND) return [];
            throw error;
        }
    }
}
