/** The variants and versions of Butane that can be translated. */

export type Variant = "fcos" | "flatcar";

export interface Dialect {
    variant: Variant;
    version: string;
    /** The minor number of the fcos version with the same common fields, so that both variants share one scale. */
    revision: number;
    /** The version of the Ignition config that it gives. */
    ignition: string;
}

export const DIALECTS: Dialect[] = [
    { variant: "fcos", version: "1.0.0", revision: 0, ignition: "3.0.0" },
    { variant: "fcos", version: "1.1.0", revision: 1, ignition: "3.1.0" },
    { variant: "fcos", version: "1.2.0", revision: 2, ignition: "3.2.0" },
    { variant: "fcos", version: "1.3.0", revision: 3, ignition: "3.2.0" },
    { variant: "fcos", version: "1.4.0", revision: 4, ignition: "3.3.0" },
    { variant: "fcos", version: "1.5.0", revision: 5, ignition: "3.4.0" },
    { variant: "fcos", version: "1.6.0", revision: 6, ignition: "3.5.0" },
    { variant: "fcos", version: "1.7.0", revision: 7, ignition: "3.6.0" },
    { variant: "flatcar", version: "1.0.0", revision: 4, ignition: "3.3.0" },
    { variant: "flatcar", version: "1.1.0", revision: 5, ignition: "3.4.0" },
];

/** The remedy for using, in this dialect, something that came with a later revision. */
export function upgradeHint({ variant }: Dialect, revision: number): string {
    const first = DIALECTS.find((other) => other.variant === variant && other.revision >= revision);
    return first ? `needs version ${first.version} or later` : `is in no version of ${variant}`;
}

/** The keys of `choices`, which gives the revision that brought each, that this dialect has. */
export function choicesIn({ revision }: Dialect, choices: Record<string, number>): string[] {
    return Object.entries(choices).flatMap(([choice, since]) => (since <= revision ? [choice] : []));
}
