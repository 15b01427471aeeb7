/** The ways to log in, in the order in which they are tried, and what became of each. */
import { existsSync } from "node:fs";
import { BaseAgent, createAgent, utils } from "ssh2";
import type {
    AnyAuthMethod,
    AuthenticationType,
    IdentityCallback,
    ParsedKey,
    SignCallback,
    SigningRequestOptions,
} from "ssh2";
import { ConfirmedError } from "../../../../util/errors";
import { cleanText, expandHome, readTextFile } from "../../../../util/text";
import { NO_CERTIFICATES, type SshSettings } from "../../../connection";
import type { LoginMethod } from "../address";
import { readSshFile } from "./files";
import { parsePublicKey } from "./known-hosts";
import { fromPkcs8, isPkcs8 } from "./pkcs8";
import type { Hop } from "./route";

export type Credentials = Pick<SshSettings, "privateKey" | "passphrase" | "password"> & {
    keyFile?: string;
    /** The only methods to use, in order. */
    methods?: LoginMethod[];
};

interface Way {
    method: LoginMethod;
    /** Called on its turn only, since decrypting a key is slow. Gives nothing to be passed over. */
    prepare(): AnyAuthMethod | undefined;
}

const WIRE_NAMES = {
    agent: "publickey",
    privkey: "publickey",
    password: "password",
    "keyboard-interactive": "keyboard-interactive",
} as const;

export class LoginRefusedError extends ConfirmedError {}

export class Login {
    private readonly notes: string[] = [];
    private readonly ways: Way[];
    private offered: AuthenticationType[] = [];

    constructor(
        private readonly hop: Hop,
        private readonly credentials: Credentials,
    ) {
        const { methods } = credentials;
        // What was given goes first: servers hang up after a few tries, and an agent may hold many keys.
        const ways = [...this.givenKeys(), ...this.passwords(), ...this.agent(), ...this.identityFiles()];
        this.ways = methods?.flatMap((method) => ways.filter((way) => way.method === method)) ?? ways;
    }

    /** The next attempt among the methods that the server offers, which the first attempt asks for. */
    next(offered: AuthenticationType[] | null): AnyAuthMethod | undefined {
        if (!offered) return { type: "none", username: this.hop.user };
        this.offered = offered;
        for (const way of this.ways.filter(({ method }) => offered.includes(WIRE_NAMES[method]))) {
            this.ways.splice(this.ways.indexOf(way), 1);
            const attempt = way.prepare();
            if (attempt) return attempt;
        }
        return undefined;
    }

    note(outcome: string): void {
        this.notes.push(outcome);
    }

    refusal(
        remedy = "Check the user name, and give ssh.privateKey or ssh.password, or add a key to your agent",
    ): Error {
        const { user, host, port } = this.hop;
        const { keyFile } = this.credentials;
        const beside = [...(keyFile ? [expandHome(keyFile)] : []), ...this.hop.identityFiles].map(
            (file) => `${file}-cert.pub`,
        );
        const certificate = [...(this.hop.certificateFiles ?? []), ...beside].find((file) => existsSync(file));
        const tried = this.notes.length > 0 ? `Tried: ${this.notes.join("; ")}` : "There was no such credential to try";
        return new LoginRefusedError(
            `${host} port ${port} refused the SSH login of ${user}. It accepts ${this.offered.join(", ")}. ${tried}. ${remedy}` +
                (certificate ? `. ${certificate} was not offered: ${NO_CERTIFICATES}` : ""),
        );
    }

    private givenKeys(): Way[] {
        const { privateKey, keyFile } = this.credentials;
        const given = (what: string, read: () => string): Way => ({
            method: "privkey",
            prepare: () => {
                const key = this.parseKey(read());
                if (typeof key === "string") throw new ConfirmedError(`${what} ${key}`);
                return this.attemptWith(key, what);
            },
        });
        return [
            ...(privateKey ? [given("ssh.privateKey", () => cleanText(privateKey))] : []),
            ...(keyFile ? [given(`the key ${keyFile}`, () => readTextFile(keyFile, "the keyfile"))] : []),
        ];
    }

    private identityFiles(): Way[] {
        return this.hop.identityFiles.map((file) => ({
            method: "privkey",
            prepare: () => {
                const text = readSshFile(file);
                if (text === undefined) return undefined;
                const key = this.parseKey(text);
                return typeof key === "string" ? void this.note(`${file}, which ${key}`) : this.attemptWith(key, file);
            },
        }));
    }

    private attemptWith(key: ParsedKey, what: string): AnyAuthMethod {
        this.note(what);
        return { type: "publickey", username: this.hop.user, key };
    }

    /** The key, or what is wrong with it. */
    private parseKey(text: string): ParsedKey | string {
        const { passphrase } = this.credentials;
        const given = text.trim();
        const readable = (isPkcs8(given) && fromPkcs8(given, passphrase)) || given;
        const key = utils.parseKey(readable, passphrase) as ParsedKey | Error | undefined;
        if (key && !(key instanceof Error)) return key.isPrivateKey() ? key : "is a public key, not a private one";
        if (/passphrase/i.test(key?.message ?? "") || readable.startsWith("-----BEGIN ENCRYPTED")) {
            return passphrase
                ? "does not open with ssh.passphrase"
                : "is encrypted: give ssh.passphrase, or use an agent";
        }
        return "is not the text of an Ed25519, ECDSA or RSA private key in OpenSSH's format, PKCS#1 or PKCS#8";
    }

    private passwords(): Way[] {
        const { password } = this.credentials;
        const username = this.hop.user;
        if (password === undefined) return [];
        const way = (attempt: AnyAuthMethod & { type: LoginMethod }): Way => ({
            method: attempt.type,
            prepare: () => {
                this.note(`ssh.password (${attempt.type})`);
                return attempt;
            },
        });
        return [
            way({ type: "password", username, password }),
            way({
                type: "keyboard-interactive",
                username,
                prompt: (_name, _help, _language, prompts, finish) =>
                    finish(prompts.map(({ echo }) => (echo ? "" : password))),
            }),
        ];
    }

    private agent(): Way[] {
        const { agent: socket, user: username, identityFiles, identitiesOnly } = this.hop;
        if (!socket) return [];
        const prepare = (): AnyAuthMethod => {
            const { keyFile } = this.credentials;
            const named = [...(keyFile ? [expandHome(keyFile)] : []), ...identityFiles].flatMap(publicHalf);
            const isNamed = (key: ParsedKey) => named.some((one) => one.equals(key.getPublicSSH()));
            const agent = new ChoosyAgent(createAgent(socket), (keys) => {
                const chosen = [
                    ...keys.filter(isNamed),
                    ...(identitiesOnly ? [] : keys.filter((key) => !isNamed(key))),
                ];
                this.note(`${chosen.length} of the agent's ${keys.length} keys`);
                return chosen;
            });
            return { type: "agent", username, agent };
        };
        return [{ method: "agent", prepare }];
    }
}

function publicHalf(file: string): Buffer[] {
    const text = readSshFile(file.endsWith(".pub") ? file : `${file}.pub`) ?? "";
    const key = parsePublicKey(...text.trim().split(/\s+/, 2));
    return key ? [key] : [];
}

/** An agent that offers only some of its keys, in a chosen order. */
class ChoosyAgent extends BaseAgent<ParsedKey> {
    constructor(
        private readonly agent: BaseAgent,
        private readonly choose: (keys: ParsedKey[]) => ParsedKey[],
    ) {
        super();
    }

    getIdentities(done: IdentityCallback<ParsedKey>): void {
        this.agent.getIdentities((error, keys) => done(error, keys && this.choose(keys as ParsedKey[])));
    }

    sign(key: ParsedKey, data: Buffer, options: SigningRequestOptions | SignCallback, done?: SignCallback): void {
        this.agent.sign(key, data, options as SigningRequestOptions, done);
    }
}
