/** The devices other than disks and interfaces. They change only at a boot. */
import { AGENT_CHANNEL } from "../../guests/addresses";
import { element, type Child } from "../../xml";
import { isX86, usual } from "./context";
import type { DomainWant } from "./inputs";
import type { Context } from "./shape";

function sharesXml({ shares = [] }: DomainWant): Child {
    return shares.map(({ source, tag, driver, accessMode = "mapped", readOnly }) =>
        element(
            "filesystem",
            { type: "mount", accessmode: driver === "virtiofs" ? "passthrough" : accessMode },
            driver === "virtiofs" && element("driver", { type: driver }),
            element("source", { dir: source }),
            element("target", { dir: tag }),
            readOnly && element("readonly"),
        ),
    );
}

function consolesXml(consoles: DomainWant["consoles"] = []): Child {
    return consoles.map(({ type, logFile }) => {
        const log = logFile && element("log", { file: logFile, append: "on" });
        return type === "virtio"
            ? element("console", { type: "pty" }, log, element("target", { type }))
            : element("serial", { type: "pty" }, log);
    });
}

function graphicsXml(context: Context): Child {
    if (!context.want.graphics) return undefined;
    const { type, listen = "127.0.0.1", port, password } = context.want.graphics;
    return [
        element(
            "graphics",
            { type, port, autoport: port ? "no" : "yes", passwd: password },
            element("listen", { type: "address", address: listen }),
        ),
        // Without it the guest's pointer drifts away from the viewer's.
        usual(context, element("input", { type: "tablet", bus: "usb" })),
    ];
}

function hostDevicesXml({ hostDevices = [] }: DomainWant): Child {
    return hostDevices.map(({ pci, usb = "" }) => {
        const parts = (pci ?? usb).split(/[:.]/).map((part) => `0x${part}`);
        const [domain, bus, slot, fn] = ["0x0000", ...parts].slice(-4);
        const source = pci
            ? element("address", { domain, bus, slot, function: fn })
            : [element("vendor", { id: parts[0] }), element("product", { id: parts[1] })];
        return element(
            "hostdev",
            { mode: "subsystem", type: pci ? "pci" : "usb", managed: "yes" },
            element("source", {}, source),
        );
    });
}

export function otherDevicesXml(context: Context): Child {
    const { want } = context;
    // The GRUB of some cloud images never gets past a machine without a display.
    const video = want.video ?? usual(context, isX86(context) ? "vga" : want.graphics && "virtio");
    return [
        sharesXml(want),
        consolesXml(want.consoles ?? usual(context, [{}])),
        // Under a home folder, the path of its socket is often longer than a socket's can be.
        (want.guestAgent ?? usual(context, !context.sources.isSession)) &&
            element("channel", { type: "unix" }, element("target", { type: "virtio", name: AGENT_CHANNEL })),
        want.tpm && element("tpm", {}, element("backend", { type: "emulator", version: "2.0" })),
        graphicsXml(context),
        video && element("video", {}, element("model", { type: video })),
        hostDevicesXml(want),
        (want.rng ?? usual(context, true)) &&
            element("rng", { model: "virtio" }, element("backend", { model: "random" }, "/dev/urandom")),
        usual(context, element("memballoon", { model: "virtio" })),
    ];
}
