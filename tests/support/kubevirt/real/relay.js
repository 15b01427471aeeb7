// Carries connections across a network namespace. Each argument is FROM=TO, each a loopback port or a socket's path.
const net = require("node:net");

const addressOf = (text) => (/^\d+$/.test(text) ? { host: "127.0.0.1", port: Number(text) } : { path: text });

for (const [from, to] of process.argv.slice(2).map((pair) => pair.split("=").map(addressOf))) {
    net.createServer({ noDelay: true }, (client) => {
        const server = net.connect({ ...to, noDelay: true });
        for (const [one, other] of [
            [client, server],
            [server, client],
        ]) {
            one.on("error", () => other.destroy()).pipe(other);
        }
    }).listen(from);
}
console.log("relaying");
