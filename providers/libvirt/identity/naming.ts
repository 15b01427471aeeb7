import type { Naming } from "../../core/definition";

/** The logical name, less what libvirt takes in no name, and a random suffix. */
export const naming: Naming = {
    from: (logicalName) => [...logicalName.replace(/[/\p{Cc}]/gu, "-")].slice(0, 56).join(""),
    random: true,
};
