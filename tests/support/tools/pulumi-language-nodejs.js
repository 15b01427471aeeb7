#!/usr/bin/env node
// Stands in for the language host in Pulumi's download, for an engine built from source. It only runs programs.
const { spawn } = require("node:child_process");
const { createRequire } = require("node:module");

const sdk = createRequire(createRequire(`${process.cwd()}/`).resolve("@pulumi/pulumi"));
const grpc = sdk("@grpc/grpc-js");
const messages = sdk("./proto/language_pb");
const engine = process.argv.at(-1);
const ALREADY_REPORTED = 32;

function run({ request }, reply) {
    const info = request.getInfo();
    const flags = {
        monitor: request.getMonitorAddress(),
        engine,
        organization: request.getOrganization(),
        project: request.getProject(),
        stack: request.getStack(),
        "root-directory": info.getRootDirectory(),
        pwd: request.getPwd(),
        parallel: request.getParallel(),
    };
    const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
    if (request.getDryrun()) args.push("--dry-run");
    const env = {
        ...process.env,
        PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
        PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
        ...(info.getOptions()?.toJavaScript().typescript !== false && { PULUMI_NODEJS_TYPESCRIPT: "true" }),
    };
    const program = spawn(process.execPath, [sdk.resolve("./cmd/run"), ...args, info.getEntryPoint()], {
        env,
        stdio: ["ignore", "inherit", "inherit"],
    });
    program.on("exit", (code) => {
        const response = new messages.RunResponse();
        if (code === ALREADY_REPORTED) response.setBail(true);
        else if (code !== 0) response.setError(`Program exited with non-zero exit code: ${code}`);
        reply(null, response);
    });
}

const server = new grpc.Server();
server.addService(sdk("./proto/language_grpc_pb").LanguageRuntimeService, {
    run,
    getPluginInfo: (_, reply) => reply(null, new (sdk("./proto/plugin_pb").PluginInfo)()),
    getRequiredPlugins: (_, reply) => reply(null, new messages.GetRequiredPluginsResponse()),
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(String(port));
});

const parent = process.ppid;
setInterval(() => process.ppid === parent || process.exit(1), 200);
