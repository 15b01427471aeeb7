import { installAllTools, mocha } from "./test";

/** `import terraform` on what the real Terraform made. Arguments go to mocha. */
export async function main(args: string[]): Promise<number> {
    await installAllTools();
    return mocha(["tests/real/terraform/*.real.ts", ...args]);
}
