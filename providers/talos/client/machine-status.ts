export interface MachineStatus {
    stage: string;
    unmet: { name: string; reason: string }[];
}

export const isUp = ({ stage }: MachineStatus): boolean => stage === "booting" || stage === "running";
