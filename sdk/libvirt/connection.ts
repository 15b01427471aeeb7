import type { Input } from "@pulumi/pulumi";

/** How to reach a libvirt daemon. Changing it is an update that writes nothing, as long as it leads to the same host. */
export interface Connection {
    /**
     * A libvirt URI, such as `qemu:///system`, `qemu+ssh://user@host/system` or `qemu+tls://host/system`.
     * Default: the `libvirt:uri` stack config, else `LIBVIRT_DEFAULT_URI`, else `uri_default` in `libvirt.conf`,
     * else `qemu:///system`.
     */
    uri?: Input<string>;
    /** For `qemu+ssh://`. Default: the `libvirt:ssh` stack config, unless `uri` names another host than the stack's. */
    ssh?: Input<SshOptions>;
    /** For `qemu+tls://`. Default: the `libvirt:tls` stack config, unless `uri` names another host than the stack's. */
    tls?: Input<TlsOptions>;
}

/** What to use beside, or in place of, your SSH agent and the files in `~/.ssh`. */
export interface SshOptions {
    /** The text of a private key, tried first. Always secret. Default: the URI's `keyfile`, the agent, `IdentityFile`. */
    privateKey?: Input<string>;
    /** Opens an encrypted private key. Always secret. Default: none. */
    passphrase?: Input<string>;
    /** The user's password on the host. Jump hosts never get it. Always secret. Default: none. */
    password?: Input<string>;
    /** The path of an agent's socket, or `false` for no agent. Default: `IdentityAgent`, else `SSH_AUTH_SOCK`. */
    agent?: Input<string | false>;
    /**
     * The host's key, as a fingerprint (`SHA256:…`) or a public key (`ssh-ed25519 AAAA…`). No other is accepted.
     * Default: the keys in known_hosts.
     */
    hostKey?: Input<string>;
    /** The path of a known_hosts file. Default: the URI's `known_hosts`, `UserKnownHostsFile`, `~/.ssh/known_hosts`. */
    knownHostsFile?: Input<string>;
    /** The path of the only ssh config to read, as with `ssh -F`. Default: `~/.ssh/config`, then the system's. */
    configFile?: Input<string>;
    /** Jump hosts, as with `ssh -J`: `user@host:port,…`, or `none`. Default: `ProxyJump` in the ssh config. */
    proxyJump?: Input<string>;
}

/** Certificates as PEM text. Each defaults to libvirt's file in the URI's `pkipath`, `~/.pki/libvirt` or `/etc/pki`. */
export interface TlsOptions {
    /** The CA that signed the server's certificate. Default: `cacert.pem`. */
    caCert?: Input<string>;
    /** The certificate to log in with. Default: `clientcert.pem`. */
    clientCert?: Input<string>;
    /** Its private key, unencrypted. Always secret. Default: `clientkey.pem`. */
    clientKey?: Input<string>;
    /** The name that the server's certificate must be for. Default: the URI's host. */
    serverName?: Input<string>;
}
